#pragma once

#include <sys/types.h>

#include <filesystem>
#include <fstream>

namespace gputime {

/// A file or a pipe to read once. A file that gzip packed is unpacked on the way, by the `gzip`
/// program, which so runs on another core than the reader.
class UnpackedFile {
 public:
  /// Throws std::system_error.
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

}  // namespace gputime
