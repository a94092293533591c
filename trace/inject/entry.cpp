// The entry points that the driver and NVTX call in a traced program. Nothing here may terminate
// that program or let an exception escape into it.

#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <utility>

#include "trace/inject/exit_hook.hpp"
#include "trace/inject/nvtx_hooks.hpp"
#include "trace/inject/session.hpp"
#include "trace/trace_format.hpp"

namespace gputime::trace {
namespace {

/// What one process writes to its file. It is never freed: CUPTI's threads outlive static
/// destructors.
struct ProcessTracer {
  explicit ProcessTracer(std::string path) : spool(std::move(path)) {}

  pid_t process = getpid();
  Spool spool;
  TraceClock clock;
  RangeWriter ranges{&spool, &clock};
  /// Null until CUDA has started.
  std::atomic<Session*> session = nullptr;
  std::atomic<bool> finishing = false;
  /// The tracer of the process that this one was forked from. A leak checker must still reach it.
  const ProcessTracer* inherited = nullptr;
};

/// A step that each process takes once, even if it was forked from one that has taken it.
class OncePerProcess {
 public:
  /// If another thread is taking the step, waits for it, so that this thread's first records are
  /// not lost. The wait has a time limit, because that thread may need a lock that the driver or
  /// the dynamic loader holds around this call.
  void take(void (*step)() noexcept) noexcept {
    using namespace std::chrono_literals;
    const pid_t self = getpid();
    if (begun_in_.exchange(self) != self) {
      taker_ = std::this_thread::get_id();
      step();
      finished_in_ = self;
    }
    // While CUPTI starts, the driver may come back here on the same thread.
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    while (finished_in_ != self && taker_ != std::this_thread::get_id() &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(1ms);
    }
  }

 private:
  std::atomic<pid_t> begun_in_ = 0;
  std::atomic<pid_t> finished_in_ = 0;
  std::atomic<std::thread::id> taker_;
};

OncePerProcess opening;
OncePerProcess starting;
/// Null until this process has a file.
std::atomic<ProcessTracer*> tracer = nullptr;
/// The last tracer that this process or one of its ancestors made.
const ProcessTracer* last_tracer = nullptr;
/// Whether this process or one of its ancestors has started CUPTI, which does not survive a fork.
std::atomic<bool> cupti_started = false;

/// Blocks all signals while it exists. Threads that start in that time, including CUPTI's, inherit
/// the mask, so the program's signals still go only to the program's own threads.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all{};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

bool is_set(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr && std::string_view{value} == "1";
}

void finish() noexcept {
  // A child of vfork shares its parent's memory, and must change none of it.
  ProcessTracer* const own = tracer;
  if (own == nullptr || own->process != getpid() || own->finishing.exchange(true)) {
    return;
  }
  if (Session* const running = own->session.exchange(nullptr)) {
    running->finish();
  } else {
    own->spool.end();
  }
}

/// Exit handlers run in reverse order of registration, and the last flush must run before the
/// handlers of CUPTI and the driver. So this is called again after each step in which they may have
/// registered more handlers.
void register_exit_flush() {
  // If atexit fails, the file lacks its last line and is reported as partial.
  static_cast<void>(std::atexit(finish));
}

/// Keeps a fork from happening in the middle of a flush, because CUPTI's exit handlers still run in
/// the child. The child gets a file of its own when it needs one.
void watch_forks() {
  // This is a plain pointer and not a lock object, because an exit handler may fork after the
  // thread's thread_local objects have been destroyed.
  thread_local std::timed_mutex* held = nullptr;
  const auto before = [] {
    const ProcessTracer* const own = tracer;
    Session* const running = own == nullptr ? nullptr : own->session.load();
    auto lock =
        running != nullptr ? running->block_flushes() : std::unique_lock<std::timed_mutex>{};
    held = lock.owns_lock() ? lock.release() : nullptr;
  };
  const auto in_parent = [] {
    if (held != nullptr) {
      held->unlock();
    }
  };
  const auto in_child = [] {
    if (ProcessTracer* const parents = tracer.exchange(nullptr)) {
      parents->spool.close();
    }
  };
  if (pthread_atfork(before, in_parent, in_child) != 0) {
    throw std::runtime_error("the handlers for fork could not be set");
  }
}

void open_file() noexcept {
  try {
    const char* const folder = std::getenv(spool_variable);
    if (folder == nullptr) {
      throw std::runtime_error("it was not started by `gputime trace`");
    }
    // The time in the name sorts the files by age, and gives a process a new file after exec.
    const auto age = std::chrono::steady_clock::now().time_since_epoch().count();
    auto* const own = new ProcessTracer(fmt::format("{}/{:020}-{}", folder, age, getpid()));
    own->inherited = std::exchange(last_tracer, own);
    // Not argv[0], which a process may overwrite with a title that holds its arguments.
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const std::string program = one_line(reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
    own->spool.line("process {} {:d} {}\norigin {}{}", getpid(), is_set(serial_variable),
                    program.substr(program.rfind('/') + 1), own->clock.origin(),
                    is_set(from_start_variable) ? "\nresume 0" : "");
    own->spool.flush();
    if (own->inherited == nullptr) {
      watch_forks();
      hook_exit(finish);
    }
    register_exit_flush();
    tracer = own;
  } catch (const std::exception& error) {
    // Without this message, the trace would look as if the program never used CUDA.
    static_cast<void>(
        std::fprintf(stderr, "gputime: process %d is not traced: %s\n", getpid(), error.what()));
  }
}

void start_session() noexcept {
  const BlockedSignals blocked;
  ProcessTracer* const own = tracer;
  if (own == nullptr) {
    return;
  }
  try {
    own->spool.line("cuda");
    own->spool.flush();
    if (cupti_started.exchange(true)) {
      throw std::runtime_error(
          "the process was forked, without exec, from a process that had started CUDA");
    }
    static auto* const started =
        new Session(own->spool, own->clock, is_set(serial_variable), register_exit_flush);
    started->start(is_set(from_start_variable));
    own->session = started;
  } catch (const std::exception& error) {
    own->clock.leave_cupti();
    own->spool.note_problem(error.what());
  }
}

void attach_to_cuda() noexcept {
  const int programs_errno = errno;
  opening.take(open_file);
  starting.take(start_session);
  register_exit_flush();
  errno = programs_errno;
}

/// A child that was forked after CUDA had started cannot use CUDA, so its ranges are left out.
RangeWriter* range_writer() noexcept {
  if (tracer == nullptr && !cupti_started) {
    opening.take(open_file);
  }
  ProcessTracer* const own = tracer;
  return own != nullptr && own->spool.is_open() ? &own->ranges : nullptr;
}

}  // namespace
}  // namespace gputime::trace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA chose the names.
extern "C" int InitializeInjection() {
  gputime::trace::attach_to_cuda();
  return 1;
}

extern "C" int InitializeInjectionNvtx2(void* export_table) {
  return static_cast<int>(gputime::trace::hook_nvtx(export_table, gputime::trace::range_writer));
}
// NOLINTEND(readability-identifier-naming)
