#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/named.hpp"

namespace gputime {

/// A place in `faults`. Write one as `"late_sync"_fault`. Unlike a name or a pointer, it keeps the
/// table out of the library that runs in users' processes.
enum class Fault : std::uint8_t {};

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
  none,         ///< It imitates a healthy GPU, so the checks that read a clock's step pass.
};

struct FaultInfo {
  std::string_view name;
  Mechanism mechanism;
  std::string_view summary;
  Symptom symptom = Symptom::violation;
  /// For `Mechanism::setting`, each as NAME=value. An unused entry is null.
  std::array<const char*, 2> variables{mechanism == Mechanism::setting ? summary.data() : nullptr};
  Fault value{};
};

consteval auto numbered_faults(auto rows) {
  for (std::uint8_t place = 0; FaultInfo & row : rows) {
    row.value = Fault{place++};
  }
  return rows;
}

/// The faults of `gputime selftest`. Checks name these, and harness/faults/ injects them. Where a
/// fault has a size, it is about twice the most that the checks that name it allow on any machine.
/// `short_events` is larger, because it must also outweigh the fixed cost that events add. The
/// `halved` faults are larger too, as they imitate a wrong unit of time.
inline constexpr auto faults = numbered_faults(std::to_array<FaultInfo>({
    // Launches and streams
    {"launch_blocking", Mechanism::setting, "CUDA_LAUNCH_BLOCKING=1"},
    {"slow_launches", Mechanism::real,
     "every launch takes 5 µs longer, which only `compare` can detect", Symptom::regression},
    {"slightly_slow_launches", Mechanism::real,
     "every launch takes a quarter longer, which only `compare` can detect", Symptom::regression},
    {"stalling_launches", Mechanism::real, "one launch in a hundred stalls for 2 ms"},
    {"rare_stalls", Mechanism::real, "one launch in a thousand stalls for 10 ms"},
    {"late_start", Mechanism::real, "work that is launched after a sync is held back for 1 ms"},
    {"early_sync", Mechanism::real, "every sync returns without waiting"},
    {"early_poll", Mechanism::bent,
     "a query of a stream or an event says that unfinished work is done"},
    {"early_copy", Mechanism::real,
     "a blocking copy to the host does not wait for the work ahead of it"},
    {"late_sync", Mechanism::real,
     "every sync, blocking copy and successful query returns 300 µs late"},
    {"slow_wakeup", Mechanism::real,
     "every sync returns, and every host function starts, 4 ms late"},
    {"one_queue", Mechanism::setting, "CUDA_DEVICE_MAX_CONNECTIONS=1"},
    {"short_queue", Mechanism::setting, "CUDA_SCALE_LAUNCH_QUEUES=0.25x"},
    {"pageable_staging", Mechanism::real,
     "asynchronous copies to the host go through a pageable buffer"},
    {"swapped_gate", Mechanism::real,
     "gates do not hold their stream, and plain events are held until the next launch"},
    // Costs, which only `compare` follows
    {"slow_calls", Mechanism::real, "the driver's calls, but for waits, take 30% longer",
     Symptom::regression},
    {"slightly_slow_calls", Mechanism::real, "the driver's calls, but for waits, take 15% longer",
     Symptom::regression},
    {"slow_copies", Mechanism::real, "the rate of large copies and memsets is 15% lower",
     Symptom::regression},
    {"slightly_slow_copies", Mechanism::real, "the rate of large copies and memsets is 5% lower",
     Symptom::regression},
    // Hardware
    {"stuck_clock", Mechanism::bent, "the SM's cycle counter counts at a sixth of its speed"},
    {"slow_memory", Mechanism::real,
     "the kernel that streams through memory takes ten times as long"},
    {"slow_link", Mechanism::real, "large copies to and from the host take ten times as long"},
    // Queuing
    {"blocking_launches", Mechanism::real,
     "the launches under test wait for the device, by whichever call"},
    {"blocking_stream_waits", Mechanism::real,
     "making a stream wait for an event waits for the device"},
    {"blocking_graphs", Mechanism::real, "a graph's launch waits for the device"},
    {"blocking_transfers", Mechanism::real,
     "the asynchronous copies and memsets under test wait for the device"},
    {"blocking_host_functions", Mechanism::real, "queuing a host function waits for the device"},
    {"unordered_launches", Mechanism::real,
     "two kernels run outside their stream, by whichever call they are launched"},
    {"ignored_stream_waits", Mechanism::real,
     "a stream that is told to wait for an event does not"},
    {"unordered_graphs", Mechanism::real, "graphs run outside their stream"},
    {"unordered_transfers", Mechanism::real,
     "the copies and memsets under test run outside their stream"},
    {"unordered_host_functions", Mechanism::real, "host functions run outside their stream"},
    {"no_legacy_barrier", Mechanism::real,
     "no stream waits for the legacy default stream, nor it for them"},
    {"no_dependent_overlap", Mechanism::real,
     "a dependent launch starts only after the kernel ahead of it has ended"},
    // Start-up
    {"eager_loading",
     Mechanism::setting,
     "modules load eagerly though lazy loading was asked for",
     Symptom::violation,
     {"CUDA_MODULE_LOADING=EAGER", "CUDA_MODULE_DATA_LOADING=EAGER"}},
    {"slow_first_run", Mechanism::real,
     "a kernel's first run takes 60% longer on the device, plus 40 µs"},
    {"slow_warm_runs", Mechanism::real,
     "the first launch after each sync takes 2 ms longer, as if it loaded its module again"},
    {"early_context", Mechanism::real, "starting the driver also creates the context"},
    {"jit_cache_off", Mechanism::setting, "CUDA_CACHE_DISABLE=1"},
    {"no_flush", Mechanism::real,
     "memsets larger than the L2 are skipped, so a flush does nothing"},
    {"slow_closure", Mechanism::real, "the closure kernel runs 12% longer"},
    // Clocks
    {"padded_events", Mechanism::bent, "event times read 120 µs plus 0.2% too long"},
    {"slightly_padded_events", Mechanism::bent, "event times read 60 µs plus 0.2% too long"},
    {"short_events", Mechanism::bent, "event times read 30% too short"},
    {"rare_short_event", Mechanism::bent,
     "one event time in a hundred is a quarter of the true one"},
    {"negative_event", Mechanism::bent, "one event time in a hundred is negative"},
    {"fast_events", Mechanism::bent, "the event clock runs 0.2% fast"},
    {"slow_events", Mechanism::bent, "the event clock runs 0.25% slow"},
    {"drifting_events", Mechanism::bent, "event times of over 100 ms read 0.2% too long"},
    {"wrapping_events", Mechanism::bent, "event times wrap around after 2³² ns, which is 4.3 s"},
    {"fast_host_clock", Mechanism::bent, "the host clock runs 0.2% fast"},
    {"coarse_clocks", Mechanism::bent, "every timer reads in steps of 4.1 µs"},
    {"backward_clocks", Mechanism::bent,
     "one read in a hundred of the host, GPU and CUPTI clocks steps back by 2 µs"},
    {"slow_clock_reads", Mechanism::real,
     "reading a clock takes 2 µs longer, and recording an event 50 µs longer"},
    {"skewed_clocks", Mechanism::bent, "work on the GPU is stamped 8 µs late"},
    {"flipping_clock", Mechanism::bent,
     "every second time that it is watched, the SM's cycle counter counts at half speed"},
    {"flipping_canary", Mechanism::real,
     "every second run of the canary kernel has 37% more threads, and so takes more cycles"},
    {"power_brake", Mechanism::bent, "NVML reports a power brake"},
    // Tracing
    {"padded_records", Mechanism::bent, "traced work ends 30 µs plus 0.2% late"},
    {"short_records", Mechanism::bent, "traced work ends up to 5 µs early"},
    {"halved_work", Mechanism::bent,
     "traced kernels, copies and memsets end after half of their time"},
    {"halved_calls", Mechanism::bent, "traced API calls end after half of their time"},
    {"halved_ranges", Mechanism::bent, "NVTX ranges end after half of their time"},
    {"ignored_trace_clock", Mechanism::real, "CUPTI keeps its own clock when it is given another"},
    {"wrong_names", Mechanism::bent,
     "the names of kernels and ranges lose a letter, and a call's record names another function"},
    {"wrong_streams", Mechanism::bent, "all traced work is on one stream"},
    {"wrong_shapes", Mechanism::bent, "a traced grid's width and height are swapped"},
    {"wrong_sizes", Mechanism::bent,
     "traced copies, memsets and allocations have twice their size"},
    {"wrong_threads", Mechanism::bent,
     "all traced calls and ranges are on the first thread that made one"},
    {"zero_record", Mechanism::bent, "one record in a thousand has no timestamps"},
    {"reversed_record", Mechanism::bent, "one record in a thousand ends before it starts"},
    {"doubled_record", Mechanism::bent, "one record in a thousand arrives twice"},
    {"misattributed_record", Mechanism::bent,
     "one record in a thousand has the correlation id of the previous launch"},
    {"lost_record", Mechanism::bent, "one record in a thousand never arrives"},
    {"refused_buffer", Mechanism::real, "CUPTI gets no buffer after its first"},
    {"deaf_after_reattach", Mechanism::real, "kernels are not traced from the second attach on"},
    {"corrupt_after_million", Mechanism::bent, "records after the millionth have no timestamps"},
    {"swapped_tracing", Mechanism::real,
     "CUPTI traces serially when asked for concurrent tracing, and the reverse"},
    {"costly_tracing", Mechanism::real, "a traced launch takes 20 µs longer"},
    {"growing_tracing", Mechanism::real,
     "a traced launch takes 4 ns longer for each one before it in the session"},
    {"costly_residue", Mechanism::real, "once CUPTI was attached, every launch takes 10 µs longer"},
    {"tracing_slows_kernels", Mechanism::real, "traced kernels run 15% longer, plus 6 µs"},
    {"slow_attach", Mechanism::real, "the first launch after an attach takes 85 ms longer"},
    {"tracing_left_on", Mechanism::real, "CUPTI is neither disabled nor finalized"},
    {"shifted_ranges", Mechanism::bent, "NVTX ranges are stamped 2 µs late"},
    {"unclosed_range", Mechanism::bent, "one NVTX range in a hundred never ends"},
    {"slow_ranges", Mechanism::real, "opening an NVTX range takes 10 µs longer"},
    // Generated programs
    {"rare_unordered_launch", Mechanism::real, "one launch in a thousand runs outside its stream"},
    {"rare_unordered_copy", Mechanism::real, "one copy in a thousand runs outside its stream"},
    {"rare_halved_event", Mechanism::bent, "one event time in a thousand is half of the true one"},
    {"locked_waits", Mechanism::real, "no thread can launch while another one waits"},
    {"stale_graph_updates", Mechanism::real, "one update in ten of a graph's kernel is ignored"},
    {"shared_allocations", Mechanism::real, "every stream-ordered allocation gets the same memory"},
    {"lost_callback", Mechanism::bent, "one of CUPTI's callbacks in 500 does not come"},
    {"drifting_records", Mechanism::bent,
     "traced work is stamped late by 0.1% of the time since the session began"},
    {"deep_zero_records", Mechanism::bent,
     "records have no timestamps once 16,384 have gathered since the last flush"},
    // Trouble for which no timer is to blame
    {"neighbour", Mechanism::real, "a second process keeps the GPU busy", Symptom::disturbance},
    {"starved_cpu", Mechanism::real, "the worker shares one core with two busy threads",
     Symptom::disturbance},
    {"slewing_clock", Mechanism::bent,
     "the system's wall clock runs 1% fast, as while NTP corrects it", Symptom::disturbance},
    {"other_profiler", Mechanism::real, "another subscriber holds CUPTI", Symptom::absence},
    {"worker_crash", Mechanism::real, "the worker dies when CUPTI attaches", Symptom::crash},
    {"stepped_events", Mechanism::bent,
     "event times rise in steps of 2.05 µs, as is reported of a healthy B200", Symptom::none},
    {"stepped_gpu_clock", Mechanism::bent,
     "the GPU's timers read in steps of 1.02 µs, as on a healthy GPU before Hopper", Symptom::none},
}));

/// Evaluated at compile time, so a misspelt name is a build error.
consteval Fault operator""_fault(const char* name, std::size_t /*length*/) {
  return faults
      .at(std::ranges::find(faults, std::string_view{name}, &FaultInfo::name) - faults.begin())
      .value;
}

[[nodiscard]] constexpr std::string_view name(Fault fault) { return row_of(faults, fault).name; }

}  // namespace gputime
