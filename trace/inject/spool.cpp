#include "trace/inject/spool.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <system_error>

namespace gputime::trace {
namespace {

// The file is opened anew for each batch: a program may close descriptors that it did not open, and
// a descriptor that was kept here could then refer to one of the program's own files.
bool append(const std::string& path, std::string_view bytes, int flags) {
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0600);
  if (file < 0) {
    return false;
  }
  while (!bytes.empty()) {
    const ssize_t count = write(file, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) {
      break;
    }
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return close(file) == 0 && bytes.empty();
}

}  // namespace

Spool::Spool(std::string path) : path_(std::move(path)) {
  if (!append(path_, "", O_CREAT | O_EXCL)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
  }
}

void Spool::note_problem(const char* problem) noexcept {
  try {
    line("problem {}", one_line(problem));
    flush();
  } catch (const std::exception&) {
    close();
  }
}

void Spool::flush() {
  if (!closed_) {
    const std::scoped_lock lock{mutex_};
    write_pending();
  }
}

void Spool::end() noexcept {
  if (closed_) {
    return;
  }
  if (const std::unique_lock lock{mutex_, std::chrono::seconds{1}}; lock.owns_lock()) {
    write_pending();
    if (!closed_.exchange(true)) {
      append(path_, "end\n", 0);
    }
  }
  close();
}

// After a failure the file stays without its last line, which marks it as partial.
void Spool::write_pending() {
  const int programs_errno = errno;
  if (!closed_ && pending_.size() > 0 && !append(path_, {pending_.data(), pending_.size()}, 0)) {
    closed_ = true;
  }
  pending_.clear();
  errno = programs_errno;
}

// glibc has gettid only from 2.30.
std::int64_t thread_id() { return syscall(SYS_gettid); }

std::string one_line(const char* text) {
  // The names of some library kernels demangle to tens of kilobytes.
  constexpr std::size_t longest = std::size_t{64} << 10U;
  std::string line = text == nullptr ? "" : std::string{text, strnlen(text, longest)};
  std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' '; }, ' ');
  return line;
}

}  // namespace gputime::trace
