#include "trace/inject/session.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>
#include <utility>

#include "core/cupti_defects.hpp"

namespace gputime::trace {
namespace {

using namespace std::chrono_literals;

/// The time between flushes. A crash loses the records of this period, and any buffer that is still
/// waiting for a running kernel.
constexpr auto period = 250ms;
/// A flush writes the records of about one period, which normally takes less than one period.
constexpr auto timeout_at_fork = 4 * period;
/// This timeout is longer, because giving up at exit loses records.
constexpr auto timeout_at_exit = 20 * period;

enum class CallEffect : std::uint8_t { profiler_start, profiler_stop, teardown };

struct WatchedCall {
  CUpti_CallbackDomain domain;
  CUpti_CallbackId id;
  CallEffect effect;
};

constexpr auto runtime = CUPTI_CB_DOMAIN_RUNTIME_API;
constexpr auto driver = CUPTI_CB_DOMAIN_DRIVER_API;
constexpr auto watched_calls = std::to_array<WatchedCall>({
    {runtime, CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000, CallEffect::profiler_start},
    {driver, CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, CallEffect::profiler_start},
    {runtime, CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000, CallEffect::profiler_stop},
    {driver, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop, CallEffect::profiler_stop},
    {runtime, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020, CallEffect::teardown},
    {driver, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2, CallEffect::teardown},
    {driver, CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy_v2, CallEffect::teardown},
});

/// These calls are not traced. Recording one takes longer than the call itself, and PyTorch makes
/// six of them for each launch.
constexpr auto untraced_calls = std::to_array<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>>({
    {runtime, CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020},
    {runtime, CUPTI_RUNTIME_TRACE_CBID_cudaGetLastError_v3020},
    {runtime, CUPTI_RUNTIME_TRACE_CBID_cudaPeekAtLastError_v3020},
    {driver, CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent},
    {driver, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxGetState},
#if CUPTI_API_VERSION >= 22
    {driver, CUPTI_DRIVER_TRACE_CBID_cuKernelGetName},
#endif
});

}  // namespace

Session::Session(Spool& spool, TraceClock& clock, bool serial, void (*on_first_context)())
    : spool_(&spool),
      clock_(&clock),
      subscriber_(subscribe()),
      writer_(make_activity_writer(spool, clock.follow_cupti())),
      switch_runtime_call_(cupti::library().file.find<Switch>("cuptiActivityEnableRuntimeApi")),
      switch_driver_call_(cupti::library().file.find<Switch>("cuptiActivityEnableDriverApi")),
      on_first_context_(on_first_context),
      serial_(serial),
      timed_kinds_{CUPTI_ACTIVITY_KIND_RUNTIME,
                   CUPTI_ACTIVITY_KIND_DRIVER,
                   serial ? CUPTI_ACTIVITY_KIND_KERNEL : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                   CUPTI_ACTIVITY_KIND_MEMCPY,
                   CUPTI_ACTIVITY_KIND_MEMCPY2,
                   CUPTI_ACTIVITY_KIND_MEMSET} {}

void Session::start(bool from_start) {
  follows_profiler_calls_ = !from_start;
  for (const WatchedCall& watched : watched_calls) {
    CUPTI_CHECK(enable_callback(1, subscriber_, watched.domain, watched.id));
  }
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}) {
    CUPTI_CHECK(enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id));
  }
#if CUPTI_API_VERSION >= 22
  // The program may have loaded a CUPTI that is older than the headers of this build.
  if (cupti::version_number() >= cupti::cuda_12_4) {
    CUPTI_CHECK(
        enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR));
  }
#endif
  CUPTI_CHECK(set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM));
  cupti::deliver_to(*writer_, cupti::Buffers::reused);
  // This comes first, so that a CUPTI that can trace nothing gives one error instead of one for
  // each activity kind.
  set_recording(from_start);
  // These stay on while recording is paused: an allocation may be made before it resumes.
  enable_if_possible(CUPTI_ACTIVITY_KIND_MEMORY2, "allocations");
  enable_if_possible(CUPTI_ACTIVITY_KIND_MEMORY_POOL, "memory pools");
  enable_if_possible(CUPTI_ACTIVITY_KIND_OVERHEAD, "module loading and profiler overheads");
  // CUPTI refuses to trace JIT compilation together with serial kernel tracing.
  if (!serial_) {
    enable_if_possible(CUPTI_ACTIVITY_KIND_JIT, "JIT compilations");
  }
  spool_->flush();
  std::thread{[this] { keep_flushing(); }}.detach();
  listening_ = true;
}

void Session::finish() {
  // Ignore callbacks from now on: a static destructor may still destroy a context after CUPTI's own
  // static objects are gone.
  listening_ = false;
  clock_->leave_cupti();
  const std::future<void> finished = finished_.get_future();
  finishing_.set_value();
  finished.wait_for(timeout_at_exit);
  spool_->close();
}

std::unique_lock<std::timed_mutex> Session::block_flushes() { return {flushing_, timeout_at_fork}; }

CUpti_SubscriberHandle Session::subscribe() {
  CUpti_SubscriberHandle subscriber = nullptr;
  const CUptiResult result = cupti::library().subscribe(&subscriber, on_callback, this);
  // CUPTI has no error code for a missing driver. Version 13 returns UNKNOWN, and version 12
  // returns NOT_INITIALIZED.
  if ((result == CUPTI_ERROR_UNKNOWN || result == CUPTI_ERROR_NOT_INITIALIZED) &&
      dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) {
    throw std::runtime_error(fmt::format("there is no NVIDIA driver ({})", dlerror()));
  }
  cupti::check(result, "subscribe");
  return subscriber;
}

void Session::on_callback(void* session, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) noexcept {
  Session& self = *static_cast<Session*>(session);
  if (!self.listening_ || self.detached_ || self.process_ != getpid()) {
    return;
  }
  try {
    if (domain == runtime || domain == driver) {
      self.on_call(domain, id, static_cast<const CUpti_CallbackData*>(data)->callbackSite);
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      self.on_context(id, static_cast<const CUpti_ResourceData*>(data)->context);
    } else {
      self.on_fatal_error(data);
    }
  } catch (const std::exception& error) {
    self.spool_->note_problem(error.what());
  }
}

void Session::on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      CUpti_ApiCallbackSite site) {
  const auto* const watched = std::ranges::find_if(watched_calls, [&](const WatchedCall& each) {
    return each.domain == domain && each.id == id;
  });
  if (watched == watched_calls.end()) {
    return;
  }
  const bool entering = site == CUPTI_API_ENTER;
  if (watched->effect == CallEffect::teardown && entering) {
    flush_complete_records();
  } else if (follows_profiler_calls_ && watched->effect == CallEffect::profiler_start &&
             !entering) {
    set_recording(true);
  } else if (follows_profiler_calls_ && watched->effect == CallEffect::profiler_stop && entering) {
    set_recording(false);
  }
}

void Session::on_context(CUpti_CallbackId id, CUcontext context) {
  const bool created = id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED;
  if (created && !has_had_context_.exchange(true)) {
    on_first_context_();
  }
  std::uint32_t number = 0;
  CUPTI_CHECK(get_context_id(context, &number));
  spool_->line("{} {} {} {}", created ? "created" : "destroyed", clock_->now(), thread_id(),
               number);
}

void Session::on_fatal_error([[maybe_unused]] const void* data) {
  detached_ = true;
  clock_->leave_cupti();
  std::string problem = "CUPTI had a fatal error and stopped tracing";
#if CUPTI_API_VERSION >= 22
  const auto& error = static_cast<const CUpti_StateData*>(data)->notification;
  problem += fmt::format(" (error {}) {}", static_cast<int>(error.result), one_line(error.message));
#endif
  spool_->note_problem(problem.c_str());
}

void Session::set_recording(bool wanted) {
  const std::scoped_lock lock{switch_mutex_};
  if (recording_ && !wanted && !serial_ &&
      cupti_defect::can_deadlock_on_disable(cupti::version())) {
    spool_->note_problem(
        fmt::format("cudaProfilerStop was ignored: {}", cupti_defect::deadlock_warning).c_str());
    return;
  }
  if (std::exchange(recording_, wanted) == wanted) {
    return;
  }
  // A recording from the start began when the file was opened.
  if (follows_profiler_calls_) {
    spool_->line("{} {}", wanted ? "resume" : "pause", clock_->now());
    spool_->flush();
  }
  for (const CUpti_ActivityKind kind : timed_kinds_) {
    if (wanted) {
      CUPTI_CHECK(enable(kind));
    } else {
      CUPTI_CHECK(disable(kind));
    }
  }
  for (const auto& [domain, id] : untraced_calls) {
    Switch* const set = domain == runtime ? switch_runtime_call_ : switch_driver_call_;
    if (wanted && set != nullptr) {
      cupti::check(set(id, 0), domain == runtime ? "cuptiActivityEnableRuntimeApi"
                                                 : "cuptiActivityEnableDriverApi");
    }
  }
}

void Session::enable_if_possible(CUpti_ActivityKind kind, const char* subject) {
  try {
    CUPTI_CHECK(enable(kind));
  } catch (const std::runtime_error& error) {
    spool_->note_problem(fmt::format("{} are not traced: {}", subject, error.what()).c_str());
  }
}

void Session::keep_flushing() {
  const std::future<void> finishing = finishing_.get_future();
  bool has_failed = false;
  while (finishing.wait_for(period) == std::future_status::timeout) {
    const std::scoped_lock lock{flushing_};
    try {
      if (!detached_) {
        flush_complete_records();
      }
    } catch (const std::exception& error) {
      if (!std::exchange(has_failed, true)) {
        spool_->note_problem(error.what());
      }
    }
  }
  try {
    spool_->line("exit {}", clock_->now());
    if (!detached_) {
      cupti::flush();
    }
    spool_->end();
  } catch (const std::exception& error) {
    spool_->note_problem(error.what());
  }
  finished_.set_value();
}

void Session::flush_complete_records() {
  cupti::flush(cupti::Flush::complete_buffers);
  spool_->flush();
}

}  // namespace gputime::trace
