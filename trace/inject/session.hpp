#pragma once

#include <unistd.h>

#include <atomic>
#include <future>
#include <mutex>
#include <vector>

#include "harness/cupti/loader.hpp"
#include "trace/inject/activity_writer.hpp"
#include "trace/inject/trace_clock.hpp"

namespace gputime::trace {

/// CUPTI's tracing of this process. It must never be destroyed: CUPTI calls into it until the
/// process is gone.
class Session {
 public:
  /// Throws if CUPTI cannot be loaded, or if another profiler is using it.
  Session(Spool& spool, TraceClock& clock, bool serial, void (*on_first_context)());

  /// Throws if CUPTI cannot attach.
  void start(bool from_start);
  /// May be called only once. Writes the remaining records, and the line that marks the file as
  /// complete.
  void finish();

  /// No flush starts while the lock is held. If a running flush does not end in time, the lock does
  /// not own the mutex.
  [[nodiscard]] std::unique_lock<std::timed_mutex> block_flushes();

 private:
  using Switch = CUptiResult(CUpti_CallbackId function, std::uint8_t recorded);

  static void CUPTIAPI on_callback(void* session, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void* data) noexcept;
  [[nodiscard]] CUpti_SubscriberHandle subscribe();
  void on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_ApiCallbackSite site);
  void on_context(CUpti_CallbackId id, CUcontext context);
  void on_fatal_error(const void* data);
  void set_recording(bool wanted);
  void enable_if_possible(CUpti_ActivityKind kind, const char* subject);
  /// Runs on a thread of its own. The program waits for it only for a limited time, because a flush
  /// may need a lock that the waiting thread holds, as when a signal handler calls exit in the
  /// driver.
  void keep_flushing();
  void flush_complete_records();

  Spool* spool_;
  TraceClock* clock_;
  /// Declared before every other member that calls CUPTI. If another tool is using CUPTI, the
  /// subscription fails before anything disturbs that tool.
  CUpti_SubscriberHandle subscriber_;
  std::unique_ptr<cupti::BufferSink> writer_;
  /// These turn the tracing of one API function on or off. They are null if CUPTI is too old to
  /// have them. They are looked up early, because a callback runs under the driver's locks and
  /// dlsym takes the dynamic loader's lock.
  Switch* switch_runtime_call_;
  Switch* switch_driver_call_;
  void (*on_first_context_)();
  bool serial_;
  /// The activity kinds that cudaProfilerStart and cudaProfilerStop turn on and off.
  std::vector<CUpti_ActivityKind> timed_kinds_;
  bool follows_profiler_calls_ = false;

  /// Callbacks do nothing in a forked child. The child lacks CUPTI's worker thread, so a flush
  /// would wait for ever.
  pid_t process_ = getpid();
  std::atomic<bool> listening_ = false;
  std::atomic<bool> has_had_context_ = false;
  /// Set when CUPTI has detached itself after a fatal error. Any further call would attach it
  /// again.
  std::atomic<bool> detached_ = false;

  std::mutex switch_mutex_;
  bool recording_ = false;

  std::timed_mutex flushing_;
  std::promise<void> finishing_;
  std::promise<void> finished_;
};

}  // namespace gputime::trace
