#pragma once

#include <cstdint>
#include <string_view>

#include "judge/verdict.hpp"

namespace gputime {

/// What `gputime selftest` can do wrong on purpose. Checks name these; the harness injects them.
enum class Fault : std::uint8_t {
  none,
  // Launches and streams
  launch_blocking,
  slow_launches,
  stalling_launches,
  late_start,
  early_sync,
  late_sync,
  one_queue,
  short_queue,
  pageable_staging,
  swapped_gate,
  // Start-up
  eager_loading,
  slow_first_run,
  slow_warm_runs,
  early_context,
  jit_cache_off,
  no_flush,
  slow_closure,
  // Clocks
  padded_events,
  short_events,
  rare_short_event,
  negative_event,
  fast_events,
  fast_host_clock,
  coarse_clocks,
  backward_clocks,
  slow_clock_reads,
  skewed_clocks,
  flipping_clock,
  flipping_canary,
  power_brake,
  // Tracing
  padded_records,
  zero_record,
  reversed_record,
  doubled_record,
  misattributed_record,
  lost_record,
  refused_buffer,
  deaf_after_reattach,
  corrupt_after_million,
  swapped_tracing,
  costly_tracing,
  costly_residue,
  tracing_slows_kernels,
  slow_attach,
  tracing_left_on,
  shifted_ranges,
  unclosed_range,
  slow_ranges,
  // Not the timers' fault
  neighbour,
  starved_cpu,
  other_profiler,
  worker_crash,
};

enum class Means : std::uint8_t {
  provoked,  ///< It really happens.
  bent,      ///< A true reading is altered where the harness takes it.
};

struct FaultInfo {
  Fault value;
  std::string_view name;
  Means means;
  std::string_view summary;
  /// What each check that names the fault must say.
  Verdict expected = Verdict::fail;
};

inline constexpr auto faults = std::to_array<FaultInfo>({
    {Fault::launch_blocking, "launch_blocking", Means::provoked, "CUDA_LAUNCH_BLOCKING=1"},
    {Fault::slow_launches, "slow_launches", Means::provoked,
     "every launch takes 5 µs longer, which only `compare` can know", Verdict::pass},
    {Fault::stalling_launches, "stalling_launches", Means::provoked,
     "one launch in a hundred stalls for 5 ms"},
    {Fault::late_start, "late_start", Means::provoked, "launched work is held back for 3 ms"},
    {Fault::early_sync, "early_sync", Means::provoked, "a sync returns without waiting"},
    {Fault::late_sync, "late_sync", Means::provoked, "a sync returns 400 µs late"},
    {Fault::one_queue, "one_queue", Means::provoked, "CUDA_DEVICE_MAX_CONNECTIONS=1"},
    {Fault::short_queue, "short_queue", Means::provoked, "CUDA_SCALE_LAUNCH_QUEUES=0.25x"},
    {Fault::pageable_staging, "pageable_staging", Means::provoked,
     "memory that should be pinned is pageable"},
    {Fault::swapped_gate, "swapped_gate", Means::provoked,
     "plain and gated events stand in for each other"},

    {Fault::eager_loading, "eager_loading", Means::provoked,
     "modules load eagerly though lazy loading was asked for"},
    {Fault::slow_first_run, "slow_first_run", Means::bent,
     "a kernel's first run takes twice as long on the device, plus 100 µs"},
    {Fault::slow_warm_runs, "slow_warm_runs", Means::provoked,
     "every run waits 2 ms, as if it loaded its module anew"},
    {Fault::early_context, "early_context", Means::provoked,
     "the context exists before the first call"},
    {Fault::jit_cache_off, "jit_cache_off", Means::provoked, "CUDA_CACHE_DISABLE=1"},
    {Fault::no_flush, "no_flush", Means::provoked, "the L2 flush does nothing"},
    {Fault::slow_closure, "slow_closure", Means::bent, "the closure kernel takes 25% longer"},

    {Fault::padded_events, "padded_events", Means::bent, "event times include a 150 µs host gap"},
    {Fault::short_events, "short_events", Means::bent, "event times read 40% short"},
    {Fault::rare_short_event, "rare_short_event", Means::bent,
     "one event time in a hundred is halved"},
    {Fault::negative_event, "negative_event", Means::bent,
     "one event time in a hundred is negative"},
    {Fault::fast_events, "fast_events", Means::bent, "the event clock runs 0.3% fast"},
    {Fault::fast_host_clock, "fast_host_clock", Means::bent, "the host clock runs 0.3% fast"},
    {Fault::coarse_clocks, "coarse_clocks", Means::bent, "every clock steps by 16 µs"},
    {Fault::backward_clocks, "backward_clocks", Means::bent,
     "one host, GPU or CUPTI stamp in a hundred steps back 1 ms"},
    {Fault::slow_clock_reads, "slow_clock_reads", Means::bent, "every clock read takes 50 µs"},
    {Fault::skewed_clocks, "skewed_clocks", Means::bent, "kernels are stamped 8 µs late"},
    {Fault::flipping_clock, "flipping_clock", Means::bent,
     "the SM clock flips between full and half speed"},
    {Fault::flipping_canary, "flipping_canary", Means::bent,
     "work flips between 8.8 and 11.2 units of time at one clock speed"},
    {Fault::power_brake, "power_brake", Means::bent, "NVML reports a power brake"},

    {Fault::padded_records, "padded_records", Means::bent, "traced kernels end 150 µs late"},
    {Fault::zero_record, "zero_record", Means::bent, "one record in a thousand has no timestamps"},
    {Fault::reversed_record, "reversed_record", Means::bent,
     "one record in a thousand ends before it starts"},
    {Fault::doubled_record, "doubled_record", Means::bent,
     "one record in a thousand arrives twice"},
    {Fault::misattributed_record, "misattributed_record", Means::bent,
     "one record in a thousand has the correlation id of the one before"},
    {Fault::lost_record, "lost_record", Means::bent, "one record in a thousand never arrives"},
    {Fault::refused_buffer, "refused_buffer", Means::provoked,
     "CUPTI gets no buffer after its first"},
    {Fault::deaf_after_reattach, "deaf_after_reattach", Means::provoked,
     "kernels go untraced from the second attach on"},
    {Fault::corrupt_after_million, "corrupt_after_million", Means::bent,
     "records after the millionth have no timestamps"},
    {Fault::swapped_tracing, "swapped_tracing", Means::provoked,
     "serial and concurrent tracing stand in for each other"},
    {Fault::costly_tracing, "costly_tracing", Means::provoked,
     "a traced launch takes 40 µs longer"},
    {Fault::costly_residue, "costly_residue", Means::provoked,
     "once CUPTI was attached, every launch takes 15 µs longer"},
    {Fault::tracing_slows_kernels, "tracing_slows_kernels", Means::bent,
     "traced kernels take 10% longer, plus 6 µs"},
    {Fault::slow_attach, "slow_attach", Means::provoked,
     "the first launch after an attach takes 85 ms"},
    {Fault::tracing_left_on, "tracing_left_on", Means::provoked,
     "CUPTI is neither disabled nor finalized"},
    {Fault::shifted_ranges, "shifted_ranges", Means::bent, "NVTX ranges are stamped 20 µs late"},
    {Fault::unclosed_range, "unclosed_range", Means::bent,
     "one NVTX range in a hundred never ends"},
    {Fault::slow_ranges, "slow_ranges", Means::provoked, "every NVTX range takes 50 µs"},

    {Fault::neighbour, "neighbour", Means::provoked, "a second process keeps the GPU busy",
     Verdict::inconclusive},
    {Fault::starved_cpu, "starved_cpu", Means::provoked,
     "the worker shares one core with two busy threads", Verdict::inconclusive},
    {Fault::other_profiler, "other_profiler", Means::provoked, "another subscriber holds CUPTI",
     Verdict::unsupported},
    {Fault::worker_crash, "worker_crash", Means::provoked, "the worker dies when CUPTI attaches",
     Verdict::error},
});

/// Empty for `Fault::none`.
[[nodiscard]] constexpr std::string_view name(Fault fault) {
  return fault == Fault::none ? "" : row_of(faults, fault).name;
}

}  // namespace gputime
