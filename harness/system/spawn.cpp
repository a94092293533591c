#include "harness/system/spawn.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

namespace gputime {
namespace {

std::vector<std::string> environment_with(const Variables& variables) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text{*entry};
    if (!variables.contains(text.substr(0, text.find('=')))) {
      entries.push_back(text);
    }
  }
  for (const auto& [variable, value] : variables) {
    entries.push_back(fmt::format("{}={}", variable, value));
  }
  return entries;
}

}  // namespace

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& each) { return each.data(); });
  return pointers;
}

std::string Ending::words() const {
  return signal == 0 ? fmt::format("exited with status {}", status)
                     : fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
}

pid_t spawn(std::vector<std::string> command, const SpawnOptions& options) {
  std::vector<std::string> environment = environment_with(options.variables);
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> entries = pointers_to(environment);
  // The child writes errno to this pipe if exec fails. A successful exec closes the pipe.
  std::array<int, 2> errors{};
  if (pipe2(errors.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start " + command.front());
  }
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, options.dies_with_parent ? SIGKILL : 0);
    options.before_exec();
    // The parent may have died before prctl took effect.
    if (getppid() == parent) {
      execvpe(arguments.front(), arguments.data(), entries.data());
    }
    [[maybe_unused]] const ssize_t sent = write(errors[1], &errno, sizeof(int));
    _exit(127);
  }
  int error = child < 0 ? errno : 0;
  close(errors[1]);
  if (TEMP_FAILURE_RETRY(read(errors[0], &error, sizeof error)) > 0) {
    waitpid(child, nullptr, 0);
  }
  close(errors[0]);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
  }
  return child;
}

std::optional<Ending> wait_for_child(pid_t child, int flags) {
  siginfo_t info{};
  if (waitid(P_PID, child, &info, WEXITED | flags) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot wait for a child process");
  }
  if (info.si_pid == 0) {
    return std::nullopt;
  }
  return info.si_code == CLD_EXITED ? Ending{.status = info.si_status}
                                    : Ending{.signal = info.si_status};
}

}  // namespace gputime
