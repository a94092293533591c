#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gputime {

/// Changes to the inherited environment.
using Variables = std::map<std::string, std::string>;

/// How a process ended.
struct Ending {
  int status = 0;
  /// 0 if the process exited by itself.
  int signal = 0;

  /// For example, "exited with status 4".
  [[nodiscard]] std::string words() const;
};

struct SpawnOptions {
  Variables variables;
  /// Kill the child if this process dies, so that it is not left holding the GPU.
  bool dies_with_parent = true;
  /// Runs in the child between fork and exec, so it may make only async-signal-safe calls.
  std::function<void()> before_exec = [] {};
};

/// Starts a command, which is looked up in PATH as a shell would. Throws std::system_error, with
/// exec's reason, if the command cannot be started.
[[nodiscard]] pid_t spawn(std::vector<std::string> command, const SpawnOptions& options);

/// Calls waitid with WEXITED and `flags`. Returns nothing if WNOHANG finds the child still running.
/// Throws std::system_error.
[[nodiscard]] std::optional<Ending> wait_for_child(pid_t child, int flags = 0);

/// An array for exec, with a null pointer at the end.
[[nodiscard]] std::vector<char*> pointers_to(std::vector<std::string>& strings);

}  // namespace gputime
