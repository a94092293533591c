#pragma once

#include <fmt/format.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>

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
  /// If even this fails, the file lacks its last line, and is reported as partial.
  void note_problem(const char* problem) noexcept;
  /// Writes the line that marks the file as complete, and closes it. A signal handler may call
  /// this: it allocates nothing, and gives up if another line takes too long.
  void end() noexcept;
  [[nodiscard]] bool is_open() const { return !closed_; }
  /// Stops all further writing. This function takes no lock, so a forked child may call it.
  void close() noexcept { closed_ = true; }

 private:
  static constexpr std::size_t batch_bytes = std::size_t{256} << 10U;

  void write_pending();

  std::string path_;
  std::atomic<bool> closed_ = false;
  std::timed_mutex mutex_;
  fmt::memory_buffer pending_;
};

/// The calling thread's id, as CUPTI's records have it.
[[nodiscard]] std::int64_t thread_id();

/// Makes text fit to be the last field of a line: control characters become spaces, and very long
/// text is cut. Null gives an empty string.
[[nodiscard]] std::string one_line(const char* text);

}  // namespace gputime::trace
