#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "harness/system/spawn.hpp"

namespace gputime {

using Deadline = std::chrono::steady_clock::time_point;

/// A process in its own process group, with its standard output and error on one pipe. The
/// destructor kills the whole group. If the parent dies first, the kernel kills the process.
class Child {
 public:
  Child(const std::string& program, std::vector<std::string> arguments, const Variables& variables);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Returns nothing once the process has ended, the deadline has passed, or the user has
  /// interrupted.
  [[nodiscard]] std::optional<std::string> read_line(Deadline deadline);

  /// How the process ended, such as "exited with status 4". Empty while it runs.
  [[nodiscard]] const std::optional<std::string>& ending() const { return ending_; }
  /// Empty while the process runs, or if a signal killed it.
  [[nodiscard]] std::optional<int> exit_status() const { return exit_status_; }

 private:
  /// Returns whether any output arrived.
  bool receive(std::chrono::milliseconds timeout);
  void note_ending();

  pid_t pid_ = -1;
  int output_ = -1;
  std::string unread_;
  std::optional<std::string> ending_;
  std::optional<int> exit_status_;
};

}  // namespace gputime
