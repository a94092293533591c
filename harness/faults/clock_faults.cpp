#include <cmath>

#include "core/clock_reasons.hpp"
#include "harness/faults/altered_module.hpp"
#include "harness/faults/cupti_hooks.hpp"
#include "harness/faults/injectors.hpp"

namespace gputime::fault_library {
namespace {

constexpr nanoseconds step_back = 2us;
constexpr nanoseconds read_cost = 2us;
constexpr nanoseconds skew = 8us;

nanoseconds scaled(nanoseconds time, double factor) {
  return nanoseconds{std::llround(static_cast<double>(time.count()) * factor)};
}

/// Each clock counts its own reads. With a shared count, a clock that is read in turn with another
/// might never get the hundredth read.
template <Clock clock>
bool one_in_a_hundred() {
  static thread_local int reads = 0;
  return ++reads % 100 == 0;
}

template <Clock clock>
nanoseconds sometimes_earlier(nanoseconds time) {
  return one_in_a_hundred<clock>() ? time - step_back : time;
}

nanoseconds rarely_halved(nanoseconds time) { return one_in_a_thousand() ? time / 2 : time; }

template <int step_ns>
nanoseconds coarsened(nanoseconds time) {
  return time - time % nanoseconds{step_ns};
}

nanoseconds read_slowly(nanoseconds time) {
  stall(read_cost);
  return time;
}

void alter_event_times(const std::function<nanoseconds(nanoseconds)>& alter) {
  INTERCEPT(cuEventElapsedTime, [alter](auto original, float* ms, CUevent start, CUevent end) {
    const CUresult result = original(ms, start, end);
    if (result == CUDA_SUCCESS) {
      const nanoseconds altered = alter(scaled(1ms, *ms));
      *ms = std::chrono::duration<float, std::milli>{altered}.count();
    }
    return result;
  });
}

Injector on_event_times(const auto& alter) {
  return [=] { alter_event_times(alter); };
}

Injector scaling_events(double factor, nanoseconds extra = 0ns) {
  return on_event_times([=](nanoseconds time) { return scaled(time, factor) + extra; });
}

void alter_cupti_clock(nanoseconds (*alter)(nanoseconds)) {
  INTERCEPT(cuptiGetTimestamp, [alter](auto original, std::uint64_t* time_ns) {
    const CUptiResult result = original(time_ns);
    *time_ns = alter(nanoseconds{*time_ns}).count();
    return result;
  });
}

void alter_record_times(nanoseconds (*alter)(nanoseconds)) {
  alter_records(RecordKind::gpu_work, [alter](RecordFields& record) {
    record.start_ns = alter(nanoseconds{record.start_ns}).count();
    record.end_ns = alter(nanoseconds{record.end_ns}).count();
  });
}

/// A clock that agrees with the true one when it is first read, and runs fast from then on.
template <int parts_per_thousand>
nanoseconds gaining(nanoseconds time) {
  static const nanoseconds start = time;
  return time + (time - start) * parts_per_thousand / 1000;
}

template <int step_ns>
void coarsen_gpu_timers() {
  alter_event_times(coarsened<step_ns>);
  alter_record_times(coarsened<step_ns>);
  alter_kernels({.step_ns = step_ns});
}

void slow_clock_reads() {
  alter_host_clock = read_slowly;
  alter_cupti_clock(read_slowly);
  alter_kernels({.read_cost_ns = read_cost.count()});
  INTERCEPT(cuEventRecord, [](auto original, CUevent event, CUstream stream) {
    stall(50us);
    return original(event, stream);
  });
}

void report_power_brake() {
  const auto with_brake = [](auto original, void* device, unsigned long long* reasons) {
    const int result = original(device, reasons);
    *reasons |= clock_reason::power_brake;
    return result;
  };
  using Query = int(void*, unsigned long long*);
  intercept<Query>("nvmlDeviceGetCurrentClocksEventReasons", with_brake);
  intercept<Query>("nvmlDeviceGetCurrentClocksThrottleReasons", with_brake);
}

}  // namespace

Injectors clock_faults() {
  return {
      {"padded_events"_fault, scaling_events(1.002, 120us)},
      {"slightly_padded_events"_fault, scaling_events(1.002, 60us)},
      {"short_events"_fault, scaling_events(0.7)},
      {"slow_events"_fault, scaling_events(0.9975)},
      {"fast_events"_fault, scaling_events(1.002)},
      {"drifting_events"_fault,
       on_event_times([](nanoseconds time) { return time > 100ms ? scaled(time, 1.002) : time; })},
      {"wrapping_events"_fault,
       on_event_times([](nanoseconds time) { return time % nanoseconds{1LL << 32U}; })},
      {"rare_short_event"_fault, on_event_times([](auto time) {
         return one_in_a_hundred<Clock::events>() ? time / 4 : time;
       })},
      {"rare_halved_event"_fault, on_event_times(&rarely_halved)},
      {"negative_event"_fault,
       on_event_times([](auto time) { return one_in_a_hundred<Clock::events>() ? -time : time; })},
      {"fast_host_clock"_fault,
       [] {
         alter_host_clock = [](nanoseconds time) { return time + time / 500; };
         // The wall clock must gain as much, or the sentinel would report that it is being slewed.
         alter_wall_clock = gaining<2>;
       }},
      {"slewing_clock"_fault,
       [] {
         alter_wall_clock = gaining<10>;
         whole_process_sees_wall_clock = true;
       }},
      {"coarse_clocks"_fault,
       [] {
         alter_host_clock = coarsened<4096>;
         coarsen_gpu_timers<4096>();
       }},
      {"stepped_events"_fault, on_event_times(&coarsened<2048>)},
      {"stepped_gpu_clock"_fault, coarsen_gpu_timers<1024>},
      {"backward_clocks"_fault,
       [] {
         alter_host_clock = sometimes_earlier<Clock::host>;
         alter_cupti_clock(sometimes_earlier<Clock::cupti>);
         alter_kernels({.step_back_ns = step_back.count()});
       }},
      {"slow_clock_reads"_fault, slow_clock_reads},
      {"skewed_clocks"_fault,
       [] {
         alter_record_times([](nanoseconds time) { return time + skew; });
         // The handshake with the host keeps the true clock, or the skew would cancel.
         alter_kernels({.late_ns = skew.count()},
                       [](CUfunction kernel) { return !is_kernel(kernel, "answer_pings"); });
       }},
      {"power_brake"_fault, report_power_brake},
  };
}

}  // namespace gputime::fault_library
