#include "harness/system/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "harness/system/interrupt.hpp"

namespace gputime {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

Child::Child(const std::string& program, std::vector<std::string> arguments,
             const Variables& variables) {
  // The program is a path, and must not be looked up in PATH.
  arguments.insert(arguments.begin(),
                   program.find('/') == std::string::npos ? "./" + program : program);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start " + program);
  }
  const auto own_group_and_pipe = [&] {
    setpgid(0, 0);
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
  };
  try {
    pid_ = spawn(std::move(arguments), {.variables = variables, .before_exec = own_group_and_pipe});
  } catch (...) {
    std::ranges::for_each(ends, close);
    throw;
  }
  close(ends[1]);
  output_ = ends[0];
}

Child::~Child() {
  kill(-pid_, SIGKILL);
  if (output_ >= 0) {
    close(output_);
  }
  // A process that is stuck in the driver cannot be killed, so wait only for a limited time.
  const auto deadline = steady_clock::now() + 5s;
  while (waitpid(pid_, nullptr, WNOHANG) == 0 && steady_clock::now() < deadline) {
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
    // End of file does not show that the process has ended: a grandchild may keep the pipe open,
    // and a hung process may have closed it.
    note_ending();
    if (!receive(ending_ ? 0ms : 50ms) && ending_) {
      return unread_.empty() ? std::nullopt : std::optional{std::exchange(unread_, {})};
    }
  }
}

bool Child::receive(std::chrono::milliseconds timeout) {
  // Once the pipe is closed poll only sleeps, and the process is about to end.
  timeout = output_ < 0 ? std::min(timeout, 1ms) : timeout;
  pollfd readable{.fd = output_, .events = POLLIN};
  if (poll(&readable, 1, static_cast<int>(timeout.count())) <= 0) {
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
  try {
    // WNOWAIT leaves the process unreaped, so that its id is not reused before the group is killed.
    if (const auto ending = wait_for_child(pid_, WNOHANG | WNOWAIT)) {
      ending_ = ending->words();
      exit_status_ = ending->signal == 0 ? std::optional{ending->status} : std::nullopt;
    }
  } catch (const std::system_error&) {
    // If SIGCHLD is ignored, the kernel discards the status.
    ending_ = "ended";
  }
}

}  // namespace gputime
