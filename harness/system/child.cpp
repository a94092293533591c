#include "harness/system/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

#include "harness/system/interrupt.hpp"

namespace gputime {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// Between fork and exec, so only async-signal-safe calls.
[[noreturn]] void become(char* const* arguments, char* const* environment, int output,
                         pid_t parent) {
  constexpr int cannot_start = 127;
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == parent && dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0) {
    execve(*arguments, arguments, environment);
  }
  _exit(cannot_start);
}

}  // namespace

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& each : strings) {
    pointers.push_back(each.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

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

std::string Ending::words() const {
  return signal == 0 ? fmt::format("exited with status {}", status)
                     : fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
}

Child::Child(const std::string& program, std::vector<std::string> arguments,
             const Variables& variables) {
  if (access(program.c_str(), X_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start " + program);
  }
  arguments.insert(arguments.begin(), program);
  std::vector<std::string> environment = environment_with(variables);
  const auto argument_pointers = pointers_to(arguments);
  const auto environment_pointers = pointers_to(environment);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "pipe");
  }
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ == 0) {
    become(argument_pointers.data(), environment_pointers.data(), ends[1], parent);
  }
  const int fork_error = errno;
  close(ends[1]);
  if (pid_ < 0) {
    close(ends[0]);
    throw std::system_error(fork_error, std::generic_category(), "fork");
  }
  // Both sides do this, so that the group exists whichever runs first.
  setpgid(pid_, pid_);
  output_ = ends[0];
}

Child::~Child() {
  kill(-pid_, SIGKILL);
  if (output_ >= 0) {
    close(output_);
  }
  // A process that is stuck in the driver cannot be killed, and must not hold this one up.
  const auto patience = steady_clock::now() + 5s;
  while (waitpid(pid_, nullptr, WNOHANG) == 0 && steady_clock::now() < patience) {
    std::this_thread::sleep_for(1ms);
  }
}

std::optional<std::string> Child::read_line(Deadline deadline) {
  while (true) {
    if (const std::size_t end = unread_.find('\n'); end != std::string::npos) {
      std::string line = unread_.substr(0, end);
      unread_.erase(0, end + 1);
      return line;
    }
    if (interrupted() || steady_clock::now() >= deadline) {
      return std::nullopt;
    }
    // The pipe's end is no sign: a grandchild may hold it open, or a hung process close it.
    note_ending();
    if (!receive(ending_ ? 0ms : 50ms) && ending_) {
      return unread_.empty() ? std::nullopt : std::optional{std::exchange(unread_, {})};
    }
  }
}

bool Child::receive(std::chrono::milliseconds patience) {
  if (output_ < 0) {
    std::this_thread::sleep_for(std::min(patience, 1ms));
    return false;
  }
  pollfd readable{.fd = output_, .events = POLLIN};
  if (poll(&readable, 1, static_cast<int>(patience.count())) <= 0) {
    return false;
  }
  std::array<char, 65536> chunk{};
  const ssize_t size = read(output_, chunk.data(), chunk.size());
  if (size <= 0) {
    close(std::exchange(output_, -1));
    return false;
  }
  unread_.append(chunk.data(), size);
  return true;
}

void Child::note_ending() {
  // Left unreaped, so that its id cannot be reused before the group is killed.
  siginfo_t info{};
  if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    ending_ = "ended";
  } else if (info.si_pid != 0 && info.si_code == CLD_EXITED) {
    exit_status_ = info.si_status;
    ending_ = Ending{.status = info.si_status}.words();
  } else if (info.si_pid != 0) {
    ending_ = Ending{.signal = info.si_status}.words();
  }
}

}  // namespace gputime
