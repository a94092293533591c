#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/named.hpp"

namespace gputime {

/// The faults of `gputime selftest`. Checks name these, and harness/faults/ injects them. Where a
/// fault has a size, it is about twice the most that the checks that name it allow on any machine.
/// `short_events` is larger, because it must also outweigh the fixed cost that events add. The
/// `halved` faults are larger too, as they imitate a wrong unit of time.
enum class Fault : std::uint8_t {
  // Launches and streams
  launch_blocking,
  slow_launches,
  slightly_slow_launches,
  stalling_launches,
  late_start,
  early_sync,
  early_poll,
  early_copy,
  late_sync,
  slow_wakeup,
  one_queue,
  short_queue,
  pageable_staging,
  swapped_gate,
  // Queuing
  blocking_launches,
  blocking_stream_waits,
  blocking_graphs,
  blocking_transfers,
  blocking_host_functions,
  unordered_launches,
  ignored_stream_waits,
  unordered_graphs,
  unordered_transfers,
  unordered_host_functions,
  no_legacy_barrier,
  no_dependent_overlap,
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
  slightly_padded_events,
  short_events,
  rare_short_event,
  negative_event,
  fast_events,
  slow_events,
  drifting_events,
  wrapping_events,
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
  short_records,
  halved_work,
  halved_calls,
  halved_ranges,
  ignored_trace_clock,
  wrong_names,
  wrong_streams,
  wrong_shapes,
  wrong_sizes,
  wrong_threads,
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
  // Trouble for which no timer is to blame
  neighbour,
  starved_cpu,
  slewing_clock,
  other_profiler,
  worker_crash,
};

enum class Mechanism : std::uint8_t { setting, real, bent };

struct MechanismInfo {
  Mechanism value;
  std::string_view name;
  std::string_view meaning;
};

inline constexpr auto mechanisms = std::to_array<MechanismInfo>({
    {Mechanism::setting, "setting", "A CUDA variable makes the driver itself behave that way."},
    {Mechanism::real, "real",
     "A call or a kernel is really delayed, skipped or replaced, and every reading is true."},
    {Mechanism::bent, "bent",
     "The work is unchanged, and a clock, the driver, CUPTI or NVML gives a false answer about "
     "it."},
});

/// How the kit must notice the fault.
enum class Symptom : std::uint8_t {
  violation,    ///< The checks that name it fail.
  regression,   ///< No check fails, but `compare` finds a regression.
  disturbance,  ///< The checks that name it are inconclusive.
  absence,      ///< The checks that name it are unsupported.
  crash,        ///< The checks that name it end in an error.
};

struct FaultVariable {
  const char* name = nullptr;
  const char* value = nullptr;
};

struct FaultInfo {
  Fault value;
  std::string_view name;
  Mechanism mechanism;
  std::string_view summary;
  Symptom symptom = Symptom::violation;
  /// For `Mechanism::setting`. An unused entry has no name.
  std::array<FaultVariable, 2> variables{};
};

inline constexpr auto faults = std::to_array<FaultInfo>({
    {Fault::launch_blocking,
     "launch_blocking",
     Mechanism::setting,
     "CUDA_LAUNCH_BLOCKING=1",
     Symptom::violation,
     {{{"CUDA_LAUNCH_BLOCKING", "1"}}}},
    {Fault::slow_launches, "slow_launches", Mechanism::real,
     "every launch takes 5 µs longer, which only `compare` can detect", Symptom::regression},
    {Fault::slightly_slow_launches, "slightly_slow_launches", Mechanism::real,
     "every launch takes a quarter longer, which only `compare` can detect", Symptom::regression},
    {Fault::stalling_launches, "stalling_launches", Mechanism::real,
     "one launch in a hundred stalls for 2 ms"},
    {Fault::late_start, "late_start", Mechanism::real,
     "work that is launched after a sync is held back for 1 ms"},
    {Fault::early_sync, "early_sync", Mechanism::real, "every sync returns without waiting"},
    {Fault::early_poll, "early_poll", Mechanism::bent,
     "a query of a stream or an event says that unfinished work is done"},
    {Fault::early_copy, "early_copy", Mechanism::real,
     "a blocking copy to the host does not wait for the work ahead of it"},
    {Fault::late_sync, "late_sync", Mechanism::real,
     "every sync, blocking copy and successful query returns 300 µs late"},
    {Fault::slow_wakeup, "slow_wakeup", Mechanism::real,
     "every sync returns, and every host function starts, 4 ms late"},
    {Fault::one_queue,
     "one_queue",
     Mechanism::setting,
     "CUDA_DEVICE_MAX_CONNECTIONS=1",
     Symptom::violation,
     {{{"CUDA_DEVICE_MAX_CONNECTIONS", "1"}}}},
    {Fault::short_queue,
     "short_queue",
     Mechanism::setting,
     "CUDA_SCALE_LAUNCH_QUEUES=0.25x",
     Symptom::violation,
     {{{"CUDA_SCALE_LAUNCH_QUEUES", "0.25x"}}}},
    {Fault::pageable_staging, "pageable_staging", Mechanism::real,
     "asynchronous copies to the host go through a pageable buffer"},
    {Fault::swapped_gate, "swapped_gate", Mechanism::real,
     "gates do not hold their stream, and plain events are held until the next launch"},
    {Fault::blocking_launches, "blocking_launches", Mechanism::real,
     "the launches under test wait for the device, by whichever call"},
    {Fault::blocking_stream_waits, "blocking_stream_waits", Mechanism::real,
     "making a stream wait for an event waits for the device"},
    {Fault::blocking_graphs, "blocking_graphs", Mechanism::real,
     "a graph's launch waits for the device"},
    {Fault::blocking_transfers, "blocking_transfers", Mechanism::real,
     "the asynchronous copies and memsets under test wait for the device"},
    {Fault::blocking_host_functions, "blocking_host_functions", Mechanism::real,
     "queuing a host function waits for the device"},
    {Fault::unordered_launches, "unordered_launches", Mechanism::real,
     "two kernels run outside their stream, by whichever call they are launched"},
    {Fault::ignored_stream_waits, "ignored_stream_waits", Mechanism::real,
     "a stream that is told to wait for an event does not"},
    {Fault::unordered_graphs, "unordered_graphs", Mechanism::real,
     "graphs run outside their stream"},
    {Fault::unordered_transfers, "unordered_transfers", Mechanism::real,
     "the copies and memsets under test run outside their stream"},
    {Fault::unordered_host_functions, "unordered_host_functions", Mechanism::real,
     "host functions run outside their stream"},
    {Fault::no_legacy_barrier, "no_legacy_barrier", Mechanism::real,
     "no stream waits for the legacy default stream, nor it for them"},
    {Fault::no_dependent_overlap, "no_dependent_overlap", Mechanism::real,
     "a dependent launch starts only after the kernel ahead of it has ended"},
    {Fault::eager_loading,
     "eager_loading",
     Mechanism::setting,
     "modules load eagerly though lazy loading was asked for",
     Symptom::violation,
     {{{"CUDA_MODULE_LOADING", "EAGER"}, {"CUDA_MODULE_DATA_LOADING", "EAGER"}}}},
    {Fault::slow_first_run, "slow_first_run", Mechanism::real,
     "a kernel's first run takes 60% longer on the device, plus 40 µs"},
    {Fault::slow_warm_runs, "slow_warm_runs", Mechanism::real,
     "the first launch after each sync takes 2 ms longer, as if it loaded its module again"},
    {Fault::early_context, "early_context", Mechanism::real,
     "starting the driver also creates the context"},
    {Fault::jit_cache_off,
     "jit_cache_off",
     Mechanism::setting,
     "CUDA_CACHE_DISABLE=1",
     Symptom::violation,
     {{{"CUDA_CACHE_DISABLE", "1"}}}},
    {Fault::no_flush, "no_flush", Mechanism::real,
     "memsets larger than the L2 are skipped, so a flush does nothing"},
    {Fault::slow_closure, "slow_closure", Mechanism::real, "the closure kernel runs 12% longer"},
    {Fault::padded_events, "padded_events", Mechanism::bent,
     "event times read 120 µs plus 0.2% too long"},
    {Fault::slightly_padded_events, "slightly_padded_events", Mechanism::bent,
     "event times read 60 µs plus 0.2% too long"},
    {Fault::short_events, "short_events", Mechanism::bent, "event times read 30% too short"},
    {Fault::rare_short_event, "rare_short_event", Mechanism::bent,
     "one event time in a hundred is a quarter of the true one"},
    {Fault::negative_event, "negative_event", Mechanism::bent,
     "one event time in a hundred is negative"},
    {Fault::fast_events, "fast_events", Mechanism::bent, "the event clock runs 0.2% fast"},
    {Fault::slow_events, "slow_events", Mechanism::bent, "the event clock runs 0.25% slow"},
    {Fault::drifting_events, "drifting_events", Mechanism::bent,
     "event times of over 100 ms read 0.2% too long"},
    {Fault::wrapping_events, "wrapping_events", Mechanism::bent,
     "event times wrap around after 2³² ns, which is 4.3 s"},
    {Fault::fast_host_clock, "fast_host_clock", Mechanism::bent, "the host clock runs 0.2% fast"},
    {Fault::coarse_clocks, "coarse_clocks", Mechanism::bent,
     "every timer reads in steps of 4.1 µs"},
    {Fault::backward_clocks, "backward_clocks", Mechanism::bent,
     "one read in a hundred of the host, GPU and CUPTI clocks steps back by 2 µs"},
    {Fault::slow_clock_reads, "slow_clock_reads", Mechanism::real,
     "reading a clock takes 2 µs longer, and recording an event 50 µs longer"},
    {Fault::skewed_clocks, "skewed_clocks", Mechanism::bent,
     "work on the GPU is stamped 8 µs late"},
    {Fault::flipping_clock, "flipping_clock", Mechanism::bent,
     "every second time that it is watched, the SM's cycle counter counts at half speed"},
    {Fault::flipping_canary, "flipping_canary", Mechanism::real,
     "every second run of the canary kernel has 37% more threads, and so takes more cycles"},
    {Fault::power_brake, "power_brake", Mechanism::bent, "NVML reports a power brake"},
    {Fault::padded_records, "padded_records", Mechanism::bent,
     "traced work ends 30 µs plus 0.2% late"},
    {Fault::short_records, "short_records", Mechanism::bent, "traced work ends up to 5 µs early"},
    {Fault::halved_work, "halved_work", Mechanism::bent,
     "traced kernels, copies and memsets end after half of their time"},
    {Fault::halved_calls, "halved_calls", Mechanism::bent,
     "traced API calls end after half of their time"},
    {Fault::halved_ranges, "halved_ranges", Mechanism::bent,
     "NVTX ranges end after half of their time"},
    {Fault::ignored_trace_clock, "ignored_trace_clock", Mechanism::real,
     "CUPTI keeps its own clock when it is given another"},
    {Fault::wrong_names, "wrong_names", Mechanism::bent,
     "the names of kernels and ranges lose a letter, and a call's record names another function"},
    {Fault::wrong_streams, "wrong_streams", Mechanism::bent, "all traced work is on one stream"},
    {Fault::wrong_shapes, "wrong_shapes", Mechanism::bent,
     "a traced grid's width and height are swapped"},
    {Fault::wrong_sizes, "wrong_sizes", Mechanism::bent,
     "traced copies, memsets and allocations have twice their size"},
    {Fault::wrong_threads, "wrong_threads", Mechanism::bent,
     "all traced calls and ranges are on the first thread that made one"},
    {Fault::zero_record, "zero_record", Mechanism::bent,
     "one record in a thousand has no timestamps"},
    {Fault::reversed_record, "reversed_record", Mechanism::bent,
     "one record in a thousand ends before it starts"},
    {Fault::doubled_record, "doubled_record", Mechanism::bent,
     "one record in a thousand arrives twice"},
    {Fault::misattributed_record, "misattributed_record", Mechanism::bent,
     "one record in a thousand has the correlation id of the previous launch"},
    {Fault::lost_record, "lost_record", Mechanism::bent, "one record in a thousand never arrives"},
    {Fault::refused_buffer, "refused_buffer", Mechanism::real,
     "CUPTI gets no buffer after its first"},
    {Fault::deaf_after_reattach, "deaf_after_reattach", Mechanism::real,
     "kernels are not traced from the second attach on"},
    {Fault::corrupt_after_million, "corrupt_after_million", Mechanism::bent,
     "records after the millionth have no timestamps"},
    {Fault::swapped_tracing, "swapped_tracing", Mechanism::real,
     "CUPTI traces serially when asked for concurrent tracing, and the reverse"},
    {Fault::costly_tracing, "costly_tracing", Mechanism::real,
     "a traced launch takes 20 µs longer"},
    {Fault::costly_residue, "costly_residue", Mechanism::real,
     "once CUPTI was attached, every launch takes 10 µs longer"},
    {Fault::tracing_slows_kernels, "tracing_slows_kernels", Mechanism::real,
     "traced kernels run 10% longer, plus 6 µs"},
    {Fault::slow_attach, "slow_attach", Mechanism::real,
     "the first launch after an attach takes 85 ms longer"},
    {Fault::tracing_left_on, "tracing_left_on", Mechanism::real,
     "CUPTI is neither disabled nor finalized"},
    {Fault::shifted_ranges, "shifted_ranges", Mechanism::bent, "NVTX ranges are stamped 2 µs late"},
    {Fault::unclosed_range, "unclosed_range", Mechanism::bent,
     "one NVTX range in a hundred never ends"},
    {Fault::slow_ranges, "slow_ranges", Mechanism::real,
     "opening an NVTX range takes 10 µs longer"},
    {Fault::neighbour, "neighbour", Mechanism::real, "a second process keeps the GPU busy",
     Symptom::disturbance},
    {Fault::starved_cpu, "starved_cpu", Mechanism::real,
     "the worker shares one core with two busy threads", Symptom::disturbance},
    {Fault::slewing_clock, "slewing_clock", Mechanism::bent,
     "the system's wall clock runs 1% fast, as while NTP corrects it", Symptom::disturbance},
    {Fault::other_profiler, "other_profiler", Mechanism::real, "another subscriber holds CUPTI",
     Symptom::absence},
    {Fault::worker_crash, "worker_crash", Mechanism::real, "the worker dies when CUPTI attaches",
     Symptom::crash},
});

[[nodiscard]] constexpr std::string_view name(Fault fault) { return row_of(faults, fault).name; }

}  // namespace gputime
