#include "harness/system/unpacked_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <memory>
#include <system_error>
#include <utility>

#include "core/files.hpp"
#include "harness/system/spawn.hpp"

namespace gputime {
namespace {

void require_success(bool succeeded) {
  if (!succeeded) {
    throw std::system_error(errno, std::generic_category());
  }
}

class UnpackedFile {
 public:
  explicit UnpackedFile(const std::filesystem::path& path);
  UnpackedFile(const UnpackedFile&) = delete;
  UnpackedFile& operator=(const UnpackedFile&) = delete;
  ~UnpackedFile();

  [[nodiscard]] std::istream& stream() { return stream_; }
  /// If the stream was read to its end, throws InputError unless gzip found the file whole.
  void require_whole();

 private:
  std::ifstream stream_;
  /// 0 if there is none.
  pid_t gzip_ = 0;
};

UnpackedFile::UnpackedFile(const std::filesystem::path& path) {
  if (kind_of_file(path) != FileKind::packed) {
    stream_.open(path);
    require_success(stream_.is_open());
    return;
  }
  using Pipe = std::array<int, 2>;
  Pipe ends{};
  require_success(pipe2(ends.data(), O_CLOEXEC) == 0);
  const auto close_both = [](const Pipe* both) {
    close(both->front());
    close(both->back());
  };
  const std::unique_ptr<Pipe, decltype(close_both)> closer{&ends, close_both};
  // A larger pipe only saves time, so a refusal does not matter.
  fcntl(ends.front(), F_SETPIPE_SZ, 1 << 20);
  stream_.open("/proc/self/fd/" + std::to_string(ends.front()));
  require_success(stream_.is_open());
  // If SIGCHLD is ignored, the kernel discards gzip's exit status.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  // gzip's own messages would only repeat those of the reader.
  const auto redirect = [&] {
    dup2(ends.back(), STDOUT_FILENO);
    if (const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC); nowhere >= 0) {
      dup2(nowhere, STDERR_FILENO);
    }
  };
  gzip_ = spawn({"gzip", "-dc", "--", path}, {.before_exec = redirect});
}

UnpackedFile::~UnpackedFile() {
  if (gzip_ != 0) {
    kill(gzip_, SIGKILL);
    waitpid(gzip_, nullptr, 0);
  }
}

void UnpackedFile::require_whole() {
  if (gzip_ == 0 || !stream_.eof()) {
    return;
  }
  // gzip exits with 2 for a warning, such as padding after the data.
  const Ending ending = wait_for_child(std::exchange(gzip_, 0)).value_or(Ending{});
  if (ending.signal != 0 || (ending.status != 0 && ending.status != 2)) {
    throw InputError("is cut short or damaged: gzip cannot unpack all of it");
  }
}

}  // namespace

void read_unpacked(const std::filesystem::path& path, std::size_t max_bytes,
                   const std::function<void(std::istream&)>& read) {
  try {
    if (!std::filesystem::is_other(path) && std::filesystem::file_size(path) > max_bytes) {
      throw InputError(fmt::format("is larger than the limit of {} MiB", max_bytes >> 20U));
    }
    UnpackedFile file(path);
    read(file.stream());
    file.require_whole();
  } catch (const InputError& error) {
    throw FileError(path, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    throw FileError(path, error.code().message());
  } catch (const std::system_error& error) {
    throw FileError(path, error.what());
  }
}

}  // namespace gputime
