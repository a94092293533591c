#pragma once

#include <fmt/format.h>

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>

namespace gputime::trace {

/// Buffers the trace lines of one process, and appends them to its file. It is thread-safe.
class Spool {
 public:
  /// Creates the file. Throws std::system_error.
  explicit Spool(std::string path);

  template <typename... Fields>
  void line(fmt::format_string<const Fields&...> format, const Fields&... fields) {
    if (closed_) {
      return;
    }
    const std::scoped_lock lock{mutex_};
    fmt::format_to(fmt::appender(pending_), format, fields...);
    pending_.push_back('\n');
    if (pending_.size() >= batch_bytes) {
      write_pending();
    }
  }

  void flush();
  /// Stops all further writing. This function takes no lock, so a forked child may call it.
  void close() noexcept { closed_ = true; }

 private:
  static constexpr std::size_t batch_bytes = std::size_t{256} << 10U;

  void write_pending();

  std::string path_;
  std::atomic<bool> closed_ = false;
  std::mutex mutex_;
  fmt::memory_buffer pending_;
};

/// Makes text fit to be the last field of a line: control characters become spaces, and very long
/// text is cut. Null gives an empty string.
[[nodiscard]] std::string one_line(const char* text);

}  // namespace gputime::trace
