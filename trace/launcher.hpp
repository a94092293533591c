#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/system/child.hpp"

namespace gputime::trace {

struct Settings {
  bool serial = false;
  bool from_start = true;
};

/// One run of a program with the library injected, and the folder that its processes write to.
class Launch {
 public:
  /// Returns when the program has ended. Throws InputError if it cannot be started.
  Launch(std::vector<std::string> command, const Settings& settings);

  [[nodiscard]] const Ending& ending() const { return ending_; }
  /// False if something has removed it.
  [[nodiscard]] bool has_folder() const;
  /// The whole trace, as it is saved.
  [[nodiscard]] std::string collect() const;
  /// Leaves the processes' files where they are, and says where.
  [[nodiscard]] const std::filesystem::path& keep_folder();

 private:
  struct Folder {
    Folder();
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder();

    std::filesystem::path path;
    bool kept = false;
  };

  std::vector<std::string> command_;
  Folder folder_;
  Ending ending_;
};

/// Ends this process by the signal, so that its parent sees what it would have of the program.
[[noreturn]] void die_of(int signal);

}  // namespace gputime::trace
