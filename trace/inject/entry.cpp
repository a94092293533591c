// The entry points that the driver and NVTX call in a traced program. Nothing here may terminate
// that program or let an exception escape into it.

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "trace/inject/session.hpp"
#include "trace/trace_format.hpp"

namespace gputime::trace {
namespace {

/// The last process that called `attach`. In a forked child, this is still the parent's id.
std::atomic<pid_t> owner = 0;
// Never freed: CUPTI's threads outlive static destructors.
Spool* spool = nullptr;
/// Null unless this process is being traced.
std::atomic<Session*> session = nullptr;
/// The last process in which the attempt to start tracing has finished, with or without success.
std::atomic<pid_t> start_finished_in = 0;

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

void open_spool() {
  const char* const folder = std::getenv(spool_variable);
  if (folder == nullptr) {
    throw std::runtime_error("it was not started by `gputime trace`");
  }
  // The time in the name sorts the files by age, and gives a process a new file after exec.
  const auto age = std::chrono::steady_clock::now().time_since_epoch().count();
  spool = new Spool(fmt::format("{}/{:020}-{}", folder, age, getpid()));
  spool->line("process {} {:d} {}", getpid(), is_set(serial_variable),
              one_line(program_invocation_short_name));
  spool->flush();
}

void report_failure(const char* problem) noexcept {
  try {
    spool->line("problem {}\nend", one_line(problem));
    spool->flush();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Without its last line the file is reported as partial.
  }
  spool->close();
}

void finish() noexcept {
  if (Session* const running = session.exchange(nullptr)) {
    running->finish();
  }
}

/// Exit handlers run in reverse order of registration, and the last flush must run before the
/// handlers of CUPTI and the driver. So this is called again after each step in which they may have
/// registered more handlers.
void register_exit_flush() {
  // If atexit fails, the file lacks its last line and is reported as partial.
  static_cast<void>(std::atexit(finish));
}

/// Keeps a fork from happening in the middle of a flush. The child may still call NVTX, which needs
/// CUPTI's state to be consistent.
void watch_forks() {
  // This is a plain pointer and not a lock object, because an exit handler may fork after the
  // thread's thread_local objects have been destroyed.
  thread_local std::timed_mutex* held = nullptr;
  const auto before = [] {
    Session* const running = session;
    auto lock = running != nullptr ? running->flusher().block_flushes()
                                   : std::unique_lock<std::timed_mutex>{};
    held = lock.owns_lock() ? lock.release() : nullptr;
  };
  const auto in_parent = [] {
    if (held != nullptr) {
      held->unlock();
    }
  };
  const auto in_child = [] {
    session = nullptr;
    spool->close();
  };
  if (pthread_atfork(before, in_parent, in_child) != 0) {
    throw std::runtime_error("the handlers for fork could not be set");
  }
}

void start_session() {
  watch_forks();
  static auto* const started = new Session(*spool, is_set(serial_variable), register_exit_flush);
  started->start(is_set(from_start_variable));
  session = started;
}

void start(bool forked) noexcept {
  const BlockedSignals blocked;
  try {
    open_spool();
  } catch (const std::exception& error) {
    // Without this message, the trace would look as if the program never used CUDA.
    static_cast<void>(
        std::fprintf(stderr, "gputime: process %d is not traced: %s\n", getpid(), error.what()));
    return;
  }
  try {
    if (forked) {
      throw std::runtime_error(
          "the process was forked, without exec, from a process in which NVTX had started CUPTI");
    }
    start_session();
  } catch (const std::exception& error) {
    report_failure(error.what());
  }
}

/// Waits until another thread has started tracing, so that this thread's first records are not
/// lost. The wait has a time limit, because the starting thread may need a lock that the driver or
/// the dynamic loader holds around this call.
void await_start(pid_t self) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  while (start_finished_in != self && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
}

/// Starts tracing once in each process, on the first call from CUDA or NVTX. Returns false if the
/// process will not be traced.
bool attach(bool for_cuda) noexcept {
  // While CUPTI starts, the driver may call this function again on the same thread.
  thread_local bool starting = false;
  const pid_t self = getpid();
  const pid_t before = owner;
  const bool forked = before != 0 && before != self;
  if (forked && !for_cuda) {
    return false;
  }
  const int programs_errno = errno;
  const bool first = owner.exchange(self) != self;
  if (first) {
    starting = true;
    start(forked);
    starting = false;
    start_finished_in = self;
  } else if (!starting) {
    await_start(self);
  }
  if (first || for_cuda) {
    register_exit_flush();
  }
  errno = programs_errno;
  return start_finished_in != self || session != nullptr;
}

int attach_nvtx(const char* initializer, void* export_table) noexcept {
  try {
    using Initialize = CUptiResult(void*);
    return static_cast<int>(attach(false) && cupti::library().file.require<Initialize>(initializer)(
                                                 export_table) == CUPTI_SUCCESS);
  } catch (const std::exception&) {
    // CUPTI could not be loaded, and `start` has already reported that.
    return 0;
  }
}

}  // namespace
}  // namespace gputime::trace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA chose the names.
extern "C" int InitializeInjection() {
  gputime::trace::attach(true);
  return 1;
}

extern "C" int InitializeInjectionNvtx(void* export_table) {
  return gputime::trace::attach_nvtx("cuptiNvtxInitialize", export_table);
}

extern "C" int InitializeInjectionNvtx2(void* export_table) {
  return gputime::trace::attach_nvtx("cuptiNvtxInitialize2", export_table);
}
// NOLINTEND(readability-identifier-naming)
