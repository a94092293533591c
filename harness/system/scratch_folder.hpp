#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace gputime {

/// A new private folder in TMPDIR or /tmp. The destructor removes it with its content.
class ScratchFolder {
 public:
  /// If TMPDIR cannot be written, a `required` folder throws InputError. A `best_effort` folder is
  /// tried again in /tmp, and may not exist.
  enum class Need : std::uint8_t { required, best_effort };

  explicit ScratchFolder(const std::string& prefix, Need need = Need::required);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Tells the destructor to leave the folder in place.
  void keep() { kept_ = true; }

 private:
  std::filesystem::path path_;
  bool kept_ = false;
};

}  // namespace gputime
