#include "trace/launcher.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <fstream>
#include <set>
#include <thread>

#include "core/environment.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"
#include "reports/document/escape.hpp"
#include "trace/analysis/reader.hpp"

namespace gputime::trace {
namespace {

namespace fs = std::filesystem;

constexpr const char* cuda_hook = "CUDA_INJECTION64_PATH";
constexpr const char* nvtx_hook = "NVTX_INJECTION64_PATH";

Variables variables_for(const TraceSettings& settings, const fs::path& folder) {
  if (const std::string other = variable_or(cuda_hook); !other.empty()) {
    throw InputError(fmt::format(
        "{} is already set to {}, and a process can have one profiler only", cuda_hook, other));
  }
  const fs::path library = program_folder() / GPUTIME_INJECT_NAME;
  // The driver would silently ignore a missing library.
  if (access(library.c_str(), R_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + library.string());
  }
  return {{cuda_hook, library},
          {nvtx_hook, library},
          {spool_variable, folder},
          {serial_variable, settings.serial ? "1" : "0"},
          {from_start_variable, settings.from_start ? "1" : "0"}};
}

/// Whether the program sent the signal or has also received it. A terminal sends its signals to the
/// whole process group, but sends a hang-up only to the session leader.
bool has_reached_program(const siginfo_t& info, pid_t program) {
  if (info.si_code == SI_KERNEL) {
    return info.si_signo != SIGHUP || getsid(0) != getpid();
  }
  return info.si_pid == program;
}

/// Blocks the signals that would end this process, so that `wait_for` can forward them.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held_);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
      sigaddset(&held_, signal);
    }
    sigprocmask(SIG_BLOCK, &held_, &before_);
    // If SIGCHLD is ignored, the kernel discards the program's exit status.
    on_child_ = std::signal(SIGCHLD, SIG_DFL);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    // Discard pending signals, which would end gputime before it writes the summary.
    for (const timespec at_once{}; sigtimedwait(&held_, nullptr, &at_once) > 0;) {
    }
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

  /// Call this in the child, so that the program starts with the signal state of gputime's caller.
  void undo() const {
    static_cast<void>(std::signal(SIGCHLD, on_child_));
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

  [[nodiscard]] Ending wait_for(pid_t program) const {
    while (true) {
      if (const auto ending = wait_for_child(program, WNOHANG)) {
        return *ending;
      }
      siginfo_t info{};
      const int signal = sigwaitinfo(&held_, &info);
      if (signal > 0 && signal != SIGCHLD && !has_reached_program(info, program)) {
        kill(program, signal);
      }
    }
  }

 private:
  sigset_t held_{};
  sigset_t before_{};
  sighandler_t on_child_ = SIG_DFL;
};

Ending run(const std::vector<std::string>& command, const Variables& variables) {
  const HeldSignals signals;
  pid_t program = 0;
  try {
    program = spawn(command, {.variables = variables, .before_exec = [&] { signals.undo(); }});
  } catch (const std::system_error& error) {
    // A lack of processes or descriptors is the machine's fault. Any other cause is the command's.
    if (const int code = error.code().value(); code == EAGAIN || code == ENOMEM || code == EMFILE) {
      throw;
    }
    // A whole command in quotes, or TOKEN=x before the program, fails here.
    const std::string& name = command.front();
    const std::size_t end = std::min(name.find_first_of(" ="), name.size() - 1) + 1;
    throw InputError(fmt::format("cannot start {}{}: {}", name.substr(0, end),
                                 end < name.size() ? "..." : "", error.code().message()));
  }
  return signals.wait_for(program);
}

/// The folders in /proc of the processes that would write their records to this trace.
std::vector<fs::path> processes_writing_to(const fs::path& folder) {
  const std::string wanted = fmt::format("{}={}", spool_variable, folder.string());
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const fs::path& process : fs::directory_iterator{"/proc", ignored}) {
    std::ifstream environment{process / "environ"};
    std::string variable;
    while (std::getline(environment, variable, '\0') && variable != wanted) {
    }
    if (environment &&
        std::isdigit(static_cast<unsigned char>(process.filename().string().front())) != 0) {
      found.push_back(process);
    }
  }
  return found;
}

/// Names the program's descendants that still run. Whatever they do with CUDA from now on is lost.
std::string survivor_lines(const fs::path& folder) {
  using namespace std::chrono_literals;
  // Helpers such as Python's resource tracker end as soon as they notice that their parent has.
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  std::vector<fs::path> survivors;
  // A process shows no environment in the middle of exec, so it takes two scans to find none.
  for (int empty_scans = 0; empty_scans < 2 && std::chrono::steady_clock::now() < deadline;) {
    std::this_thread::sleep_for(10ms);
    survivors = processes_writing_to(folder);
    empty_scans = survivors.empty() ? empty_scans + 1 : 0;
  }
  std::string lines;
  for (const fs::path& process : survivors) {
    // Not its title, which a process may set to its whole command line.
    std::error_code ignored;
    const std::string name = fs::read_symlink(process / "exe", ignored).filename();
    lines += fmt::format("survivor {} {}\n", process.filename().string(), printable(name));
  }
  return lines;
}

}  // namespace

TracedProgram::TracedProgram(const std::vector<std::string>& command, const TraceSettings& settings)
    : command_(command_line(command, settings.keep_arguments)),
      ending_(run(command, variables_for(settings, folder_.path()))),
      survivors_(survivor_lines(folder_.path())) {}

bool TracedProgram::has_folder() const {
  std::error_code ignored;
  return fs::is_directory(folder_.path(), ignored);
}

std::string TracedProgram::collect() const {
  if (!has_folder()) {
    throw std::runtime_error(
        fmt::format("{} was removed while the program ran, so the records are lost; set TMPDIR to "
                    "another folder",
                    folder_.path().string()));
  }
  std::string text = fmt::format("{} {}\ncommand {}\n", format_name, format_version, command_);
  const std::set<fs::path> files{fs::directory_iterator{folder_.path()}, fs::directory_iterator{}};
  for (const fs::path& file : files) {
    const std::string lines =
        read_file(file, max_trace_bytes - std::min(text.size(), max_trace_bytes));
    // A process may have died in the middle of a line, even in its first line.
    const std::size_t whole = lines.rfind('\n') + 1;
    text += whole > 0 ? std::string_view{lines}.substr(0, whole) : "process 0 0 unknown\n";
  }
  text += fmt::format("{}ended {}\n", survivors_, ending_.words());
  return text;
}

void die_of(int signal) {
  // A core dump of gputime would overwrite the program's. RLIMIT_CORE does not stop a piped dump.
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
