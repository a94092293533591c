#include "trace/launcher.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <set>

#include "harness/system/child.hpp"
#include "record/errors.hpp"
#include "record/files.hpp"
#include "reports/document/escape.hpp"
#include "trace/analysis/reader.hpp"

namespace gputime::trace {
namespace {

namespace fs = std::filesystem;

constexpr const char* cuda_hook = "CUDA_INJECTION64_PATH";
constexpr const char* nvtx_hook = "NVTX_INJECTION64_PATH";

Variables variables_for(const Settings& settings, const fs::path& folder) {
  if (const char* other = std::getenv(cuda_hook); other != nullptr && *other != '\0') {
    throw InputError(fmt::format("{} is set already, to {}: a process takes one profiler only",
                                 cuda_hook, other));
  }
  const fs::path library = fs::read_symlink("/proc/self/exe").parent_path() / GPUTIME_INJECT_NAME;
  // The driver would pass over a missing library in silence.
  if (access(library.c_str(), R_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + library.string());
  }
  return {{cuda_hook, library},
          {nvtx_hook, library},
          {spool_variable, folder},
          {serial_variable, settings.serial ? "1" : "0"},
          {from_start_variable, settings.from_start ? "1" : "0"}};
}

/// The terminal signals the whole group, but tells only the session's leader of a hang-up.
bool has_reached_program(const siginfo_t& info, pid_t program) {
  if (info.si_code == SI_KERNEL) {
    return info.si_signo != SIGHUP || getsid(0) != getpid();
  }
  return info.si_pid == program;
}

/// Keeps the signals that would end this process for `wait_for`.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held_);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
      sigaddset(&held_, signal);
    }
    sigprocmask(SIG_BLOCK, &held_, &before_);
    // Where it is ignored, the kernel discards the program's status.
    on_child_ = std::signal(SIGCHLD, SIG_DFL);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    // One that came with the program's end must not cost the summary.
    for (const timespec at_once{}; sigtimedwait(&held_, nullptr, &at_once) > 0;) {
    }
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

  /// In the child, so that the program starts as it would have without gputime.
  void undo() const {
    static_cast<void>(std::signal(SIGCHLD, on_child_));
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

  [[nodiscard]] Ending wait_for(pid_t program) const {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(program, &status, WNOHANG)) != program;) {
      if (ended < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot wait for the program");
      }
      siginfo_t info{};
      const int signal = sigwaitinfo(&held_, &info);
      if (signal > 0 && signal != SIGCHLD && !has_reached_program(info, program)) {
        kill(program, signal);
      }
    }
    return WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)}
                               : Ending{.status = WEXITSTATUS(status)};
  }

 private:
  sigset_t held_{};
  sigset_t before_{};
  sighandler_t on_child_ = SIG_DFL;
};

/// Carries the reason why exec failed. One that succeeds closes it.
class ErrorPipe {
 public:
  ErrorPipe() {
    if (pipe2(ends_.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    }
  }
  ErrorPipe(const ErrorPipe&) = delete;
  ErrorPipe& operator=(const ErrorPipe&) = delete;
  ~ErrorPipe() { std::ranges::for_each(ends_, close); }

  [[nodiscard]] bool send(int error) const { return write(ends_[1], &error, sizeof error) > 0; }
  /// 0 if none was sent.
  [[nodiscard]] int receive() const {
    int error = 0;
    return read(ends_[0], &error, sizeof error) > 0 ? error : 0;
  }

 private:
  std::array<int, 2> ends_{};
};

Ending run(std::vector<std::string> command, const Variables& variables) {
  std::vector<std::string> environment = environment_with(variables);
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> entries = pointers_to(environment);
  const HeldSignals signals;
  const ErrorPipe errors;
  const pid_t parent = getpid();
  const pid_t program = fork();
  if (program == 0) {
    // SIGKILL cannot be passed on, and the program must not be left holding the GPU.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals.undo();
    if (getppid() == parent) {
      execvpe(arguments.front(), arguments.data(), entries.data());
    }
    static_cast<void>(errors.send(errno));
    _exit(127);
  }
  if (program < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start " + command.front());
  }
  const Ending ending = signals.wait_for(program);
  if (const int error = errors.receive(); error != 0) {
    throw InputError(fmt::format("cannot start {}: {}", command.front(), std::strerror(error)));
  }
  return ending;
}

std::string command_line(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& word : command) {
    const bool plain = !word.empty() && word.find_first_of(" \t\n") == std::string::npos;
    line += fmt::format("{0}{1}{2}{1}", line.empty() ? "" : " ", plain ? "" : "'", word);
  }
  return printable(line);
}

}  // namespace

Launch::Folder::Folder() {
  const char* const chosen = std::getenv("TMPDIR");
  const fs::path parent = fs::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
  std::string pattern = parent / "gputime-trace-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw InputError(fmt::format("cannot write to {}: {}; set TMPDIR to another folder",
                                 parent.string(), std::strerror(errno)));
  }
  path = pattern;
}

Launch::Folder::~Folder() {
  if (std::error_code ignored; !kept) {
    fs::remove_all(path, ignored);
  }
}

Launch::Launch(std::vector<std::string> command, const Settings& settings)
    : command_(std::move(command)), ending_(run(command_, variables_for(settings, folder_.path))) {}

bool Launch::has_folder() const {
  std::error_code ignored;
  return fs::is_directory(folder_.path, ignored);
}

std::string Launch::collect() const {
  if (!has_folder()) {
    throw std::runtime_error(
        fmt::format("{} was removed while the program ran, and the records with it; set TMPDIR to "
                    "another folder",
                    folder_.path.string()));
  }
  std::string text =
      fmt::format("{} {}\ncommand {}\n", format_name, format_version, command_line(command_));
  const std::set<fs::path> files{fs::directory_iterator{folder_.path}, fs::directory_iterator{}};
  for (const fs::path& file : files) {
    const std::string lines =
        read_file(file, max_trace_bytes - std::min(text.size(), max_trace_bytes));
    // A process may have died in the middle of a line, even of its first.
    const std::size_t whole = lines.rfind('\n') + 1;
    text += whole > 0 ? std::string_view{lines}.substr(0, whole) : "process 0 0 unknown\n";
  }
  text += fmt::format("ended {}\n", ending_.words());
  return text;
}

const fs::path& Launch::keep_folder() {
  folder_.kept = true;
  return folder_.path;
}

void die_of(int signal) {
  // A core of this process would replace the program's. RLIMIT_CORE does not stop a piped one.
  prctl(PR_SET_DUMPABLE, 0);
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
  std::_Exit(128 + signal);
}

}  // namespace gputime::trace
