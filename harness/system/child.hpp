#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gputime {

using Deadline = std::chrono::steady_clock::time_point;

/// Changes to the inherited environment.
using Variables = std::map<std::string, std::string>;

/// How a process ended.
struct Ending {
  int status = 0;
  /// 0 if it exited.
  int signal = 0;

  /// As "exited with status 4".
  [[nodiscard]] std::string words() const;
};

/// A process in a group of its own, with its output and errors on one pipe. The whole group is
/// killed when this is destroyed, and the process itself if this one dies.
class Child {
 public:
  Child(const std::string& program, std::vector<std::string> arguments, const Variables& variables);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Nothing once the process has ended, the deadline has passed, or the user has interrupted.
  [[nodiscard]] std::optional<std::string> read_line(Deadline deadline);

  /// How it ended, as "exited with status 4". Nothing while it runs.
  [[nodiscard]] const std::optional<std::string>& ending() const { return ending_; }
  /// Only if it ended by exiting.
  [[nodiscard]] std::optional<int> exit_status() const { return exit_status_; }

 private:
  /// Returns whether anything came.
  bool receive(std::chrono::milliseconds patience);
  void note_ending();

  pid_t pid_ = -1;
  int output_ = -1;
  std::string unread_;
  std::optional<std::string> ending_;
  std::optional<int> exit_status_;
};

/// As exec wants them, with a null at the end.
[[nodiscard]] std::vector<char*> pointers_to(std::vector<std::string>& strings);

/// This process's environment with the changes made, as NAME=value.
[[nodiscard]] std::vector<std::string> environment_with(const Variables& variables);

}  // namespace gputime
