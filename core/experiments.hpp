#pragma once

#include <chrono>

#include "core/cost_table.hpp"
#include "core/experiment.hpp"
#include "core/kernel.hpp"
#include "core/stream_calls.hpp"

/// Every experiment, with its arguments and all that it records. The harness writes and the suites
/// read through these declarations. The strings are in stored records, so they never change.
namespace gputime::experiment {

[[nodiscard]] constexpr Stage stage_for(Clock clock) {
  return clock == Clock::cupti ? Stage::traced : Stage::bare;
}

// Kernels under the timing methods

struct KernelTiming {
  Method method;
  Kernel kernel;
  Experiment experiment{stage_for(clock_of(method)),
                        {"timing", name(method), kernel.name},
                        std::max(kernel.since, row_of(methods, method).since),
                        kernel.length == Length::over_10ms ? fewest_slow_samples : fewest_samples};
  Series reading = clock_of(method) == Clock::host ? experiment.host_times("reading_ns")
                                                   : experiment.series("reading_ns");
  Series witness = experiment.witness();
  /// Only under CUPTI, and under `host`, which is the baseline for CUPTI's cost.
  Series witness_cycles = experiment.series("witness_cycles");
};

/// Three timers, one inside the other, around the same executions.
struct NestedTimers {
  Kernel kernel;
  Experiment experiment{Stage::traced, {"nested", kernel.name}, kernel.since};
  Series witness = experiment.witness();
  Series cupti = experiment.series("cupti_ns");
  Series events = experiment.series("events_ns");
  Series synced = experiment.host_times("synced_ns");

  /// One short kernel gets this many samples in a round, to catch a fault that affects 1% of them.
  /// Two rounds miss such a fault with a probability of 0.03%.
  static constexpr int many_samples = 400;
  [[nodiscard]] bool finds_rare_faults() const { return kernel == kernel_named("spin_10us"); }
};

/// The states of a fresh process, by how it loads modules.
inline constexpr auto loading_modes =
    std::to_array<Named<Stage>>({{Stage::cold, "lazy"},
                                 {Stage::eager, "eager"},
                                 {Stage::jit_empty, "jit_empty"},
                                 {Stage::jit_filled, "jit_filled"}});

/// The process's first run of the kernel, then warm ones.
struct ColdRuns {
  Kernel kernel;
  Stage loading = Stage::cold;
  Experiment experiment{
      loading, {"cold", row_of(loading_modes, loading).name, kernel.name}, kernel.since};
  Series synced = experiment.host_times("synced_ns");
  Series witness = experiment.witness();
  Series witness_cycles = experiment.series("witness_cycles");
};

/// The two fill kernels, launched alternately.
struct ClosureFill {
  Experiment experiment{Stage::bare, {"closure"}};
  Series direct = experiment.series("direct_ns");
  Series closure = experiment.series("closure_ns");
  Count direct_registers = experiment.count("direct_registers");
  Count closure_registers = experiment.count("closure_registers");
  Count direct_allocations = experiment.count("direct_allocations");
  Count closure_allocations = experiment.count("closure_allocations");
};

/// A kernel whose data fits in the L2. Each sample is the sum of 16 witnesses.
struct L2Cache {
  Experiment experiment{Stage::bare, {"l2_cache"}};
  Series warm = experiment.series("warm_ns");
  Series flushed = experiment.series("flushed_ns");
};

/// A kernel whose data is far larger than the L2, under gated events.
struct Bandwidth {
  Experiment experiment{Stage::bare, {"bandwidth"}};
  Series reading = experiment.series("reading_ns");
  Series witness = experiment.witness();
  Series bytes = experiment.series("bytes");
};

// The host's costs

/// A process's first three calls: starting the driver, and two allocations.
struct ContextCreation {
  Experiment experiment{Stage::cold, {"context"}};
  Count driver = experiment.count("driver_ns");
  Count first_call = experiment.count("first_call_ns");
  Count second_call = experiment.count("second_call_ns");
};

struct BackToBackLaunches {
  Experiment experiment{Stage::bare, {"launches"}};
  Series launch = experiment.host_times("launch_ns");
  /// The time of a fixed piece of work on the same core, straight after each burst of launches.
  /// Older records lack it.
  Series host_work = experiment.host_times("host_work_ns");
};

constexpr Stage stage_of(CostPhase phase) {
  if (phase == CostPhase::fresh) {
    return Stage::one_stream;
  }
  return phase == CostPhase::worn ? Stage::last_bare : Stage::annotated;
}

/// The cost table's rows of one phase. A row that the GPU does not support has no series.
struct CostTable {
  CostPhase phase;
  Experiment experiment{stage_of(phase), {"costs", name(phase)}, 3};
  /// The time of fixed work on the core that the round ran on.
  Series host_work = experiment.host_times("host_work_ns");
  /// The size of the large pinned copies.
  Count link_bytes = experiment.count("link_bytes");
};

/// Each sample is the time of `row.calls` calls.
[[nodiscard]] inline Series series_of(const CostRow& row) {
  return CostTable{row.phase}.experiment.series(std::string{row.id} + "_ns");
}
[[nodiscard]] inline Series series_of(CostId id) { return series_of(*id.row); }

/// The launch call of each kernel under 10 ms, straight after another launch of the same kernel.
struct LaunchCosts {
  /// `host` for no tracing, or a CUPTI method.
  Method tracing;
  Experiment experiment{stage_for(clock_of(tracing)), {"launch_costs", name(tracing)}};
  [[nodiscard]] Series of(const Kernel& kernel) const {
    return experiment.host_times(std::string{kernel.name} + "_ns");
  }
};

/// The cost of a launch in a burst, before and after one process uses CUPTI.
struct CuptiResidue {
  Experiment experiment{Stage::first_attach, {"residue"}};
  Series before = experiment.host_times("before_ns");
  Series disabled = experiment.host_times("disabled_ns");
  Series finalized = experiment.host_times("finalized_ns");
};

/// The first and a later run after each attach: the synced time minus the witness, and the witness.
struct RunsAfterAttach {
  Experiment experiment{Stage::reattach, {"attach"}};
  Series first = experiment.series("first_ns");
  Series later = experiment.series("later_ns");
  Series first_witness = experiment.series("first_witness_ns");
  Series later_witness = experiment.series("later_witness_ns");
};

// Clocks

struct ClockReadings {
  Clock clock;
  Experiment experiment{stage_for(clock), {"readings", name(clock)}};
  /// The steps between successive reads, or for events and CUPTI a sweep of short intervals.
  Series reading = experiment.series("reading_ns", SampleRange::any);
  Series read_cost = experiment.series("read_cost_ns");
  /// Only for CUPTI: the steps of the GPU's clock while it traces. They are finer before Hopper.
  Series traced_step = experiment.series("traced_step_ns");
  Count reads = experiment.count("reads");
  Count backward = experiment.count("backward");
};

/// The same intervals by one clock and by the host's raw clock.
struct ClockRate {
  Clock clock;
  Experiment experiment{stage_for(clock), {"rate", name(clock)}};
  Series elapsed = experiment.series("elapsed_ns");
  Series host_elapsed = experiment.host_times("host_elapsed_ns");
};

/// Intervals from a worker's start to ever later times, by events and by the host's raw clock.
struct LongIntervals {
  /// The samples come in groups of this size, one group for each length.
  static constexpr unsigned group_size = 15;
  /// The least length of the last group.
  [[nodiscard]] static constexpr std::chrono::milliseconds longest(Level level) {
    return std::chrono::milliseconds{level == Level::quick ? 500 : 10'000};
  }

  Experiment experiment{Stage::last, {"long_intervals"}, 2};
  Series elapsed = experiment.series("elapsed_ns");
  Series host_elapsed = experiment.host_times("host_elapsed_ns");
};

struct Causality {
  Clock clock;
  Experiment experiment{stage_for(clock), {"causality", name(clock)}};
  /// From the launch call to the kernel's start.
  Series lead = experiment.series("lead_ns", SampleRange::any);
  /// From the kernel's end to the return of the sync.
  Series lag = experiment.series("lag_ns", SampleRange::any);
  Count round_trip = experiment.count("round_trip_ns");
};

/// Every worker records this between its experiments, even if no check needs it.
struct Conditions {
  Experiment experiment{Stage::bare, {"conditions"}};
  Series watched = experiment.series("watched_ns");
  /// The longest gap between two clock reads of a spinning kernel.
  Series gpu_gap = experiment.series("gpu_gap_ns");
  /// How long a spinning host thread had no core.
  Series host_lost = experiment.series("host_lost_ns");
  Series sm_khz = experiment.series("sm_khz");
  Series canary = experiment.series("canary_ns");
  Series canary_cycles = experiment.series("canary_cycles");
  /// Only where NVML answers.
  Series clock_reasons = experiment.series("clock_reasons");
  /// The time between two looks by the host's raw clock, and how much more CLOCK_REALTIME counted.
  Series between_looks = experiment.series("between_looks_ns");
  Series realtime_gain = experiment.series("realtime_gain_ns", SampleRange::any);
  Count wall = experiment.count("wall_ns");
  Count runqueue = experiment.count("runqueue_ns");
};

// Tracing

/// What became of the CUPTI records of known launches.
struct RecordCounts {
  Experiment experiment;
  Count expected = experiment.count("expected");
  /// How many really ran, as counted on the device.
  Count executed = experiment.count("executed");
  Count valid = experiment.count("valid");
  Count missing = experiment.count("missing");
  Count dropped = experiment.count("dropped");
  Count zero = experiment.count("zero");
  Count reversed = experiment.count("reversed");
  Count doubled = experiment.count("doubled");
  Count misattributed = experiment.count("misattributed");
  /// Only in experiments that accept records without a launch's correlation id.
  Count untagged = experiment.count("untagged");

  [[nodiscard]] auto flaws() const {
    return std::array{missing, dropped, zero, reversed, doubled, misattributed};
  }
};

enum class CountedWork : std::uint8_t {
  kernels,
  copies,
  memsets,
  driver_launches,
  threads,
  reattach,
  soak,
};

/// Corrupt records have been reported after a million in one attach.
inline constexpr int soak_launches = 1'100'000;

struct TraceCompleteness {
  CountedWork work;
  Experiment experiment{work == CountedWork::reattach ? Stage::reattach : Stage::traced,
                        {"audit", name(work)}};
  RecordCounts counts{experiment};
};

enum class TracedGraph : std::uint8_t { replay, serial, while_node, late_attach, reattach };

constexpr bool has_while_node(TracedGraph graph) {
  return graph == TracedGraph::while_node || graph == TracedGraph::late_attach;
}

struct GraphCompleteness {
  TracedGraph graph;
  Experiment experiment{graph == TracedGraph::late_attach || graph == TracedGraph::reattach
                            ? Stage::reattach
                            : Stage::traced,
                        {"graph_audit", name(graph)}};
  RecordCounts counts{experiment};
};

struct NvtxRanges {
  Experiment experiment{Stage::annotated, {"ranges"}};
  /// The time for one push and its pop.
  Series cost = experiment.host_times("cost_ns");
  Count ranges = experiment.count("ranges");
  Count broken_ranges = experiment.count("broken_ranges");
  Count launches = experiment.count("launches");
  Count misplaced_launches = experiment.count("misplaced_launches");
};

enum class TracedThing : std::uint8_t {
  graph,
  copy_to_device,
  copy_to_host,
  copy_on_device,
  memset,
  runtime_call,
  driver_call,
  range,
  own_clock,
};

constexpr Stage stage_of(TracedThing thing) {
  if (thing == TracedThing::range) {
    return Stage::annotated;
  }
  return thing == TracedThing::own_clock ? Stage::last_traced : Stage::traced;
}

/// The times in CUPTI's records of something that another clock times too.
struct TracedDuration {
  TracedThing thing;
  Experiment experiment{stage_of(thing), {"traced_duration", name(thing)}, 2};
  /// The sum of the records' durations. Zero if there is no record with times.
  Series traced =
      experiment.series("traced_ns", thing == TracedThing::own_clock ? SampleRange::not_negative
                                                                     : SampleRange::positive);
  /// By the host's clock, or by the witnesses of the kernels on either side.
  Series truth = experiment.series("truth_ns", SampleRange::positive);
  /// From the end of what came before to the record's start, and from its end to the start of what
  /// came after.
  Series lead = experiment.series("lead_ns", SampleRange::any);
  Series lag = experiment.series("lag_ns", SampleRange::any);
};

enum class RecordType : std::uint8_t { kernels, copies, memsets, calls, ranges, allocations };

/// The fields of CUPTI's records, other than their times, beside what the program asked for.
struct TraceFields {
  RecordType type;
  Experiment experiment{
      type == RecordType::ranges ? Stage::annotated : Stage::traced, {"fields", name(type)}, 2};
  Count compared = experiment.count("compared");
  Count wrong = experiment.count("wrong");

  /// How many records the experiment asks for on any GPU.
  [[nodiscard]] int least_records() const {
    return std::array{12, 18, 9, 10, 6, 6}.at(static_cast<std::size_t>(type));
  }
};

// Streams and graphs

enum class TimedGraph : std::uint8_t { replay, while_node };

struct GraphEvents {
  TimedGraph graph;
  Experiment experiment{Stage::bare, {"graph_events", name(graph)}};
  Series reading = experiment.series("reading_ns");
  Series witness = experiment.witness();
  Series launch = experiment.host_times("launch_ns");
  /// Only for `replay`: from an event before the launch to the last event node.
  Series since_launch = experiment.series("since_launch_ns");
};

/// Kernels on two streams, under one of the CUPTI methods.
struct StreamOverlap {
  Method tracing;
  Experiment experiment{Stage::traced, {"overlap", name(tracing)}};
  /// The sum of the kernels' witnesses.
  Series busy = experiment.series("busy_ns");
  /// From the first start to the last end, by the witnesses and by CUPTI.
  Series span = experiment.series("span_ns");
  Series traced_span = experiment.series("traced_span_ns");
};

struct UnsyncedStart {
  Experiment experiment{Stage::bare, {"unsynced_start"}};
  /// From a launch to the kernel's first write to host memory.
  Series latency = experiment.host_times("latency_ns");
};

struct SyncWait {
  SyncCall call;
  /// A thread that has slept launches slowly for a while, so those waits come last.
  Experiment experiment{sleeps(call) ? Stage::last : Stage::bare,
                        {"sync", row_of(sync_calls, call).name},
                        row_of(sync_calls, call).since};
  Series synced = experiment.host_times("synced_ns");
  Series witness = experiment.witness();
  Count syncs = experiment.count("syncs");
  /// The syncs that returned while the kernel still ran.
  Count early = experiment.count("early");
};

/// Work between two kernels, queued while the first one waits for the host. The work carries a
/// number from the first kernel to the second.
struct QueuedWork {
  QueueCall call;
  Experiment experiment{wakes_a_thread(call) ? Stage::last : Stage::bare,
                        {"queue", row_of(queue_calls, call).name},
                        2};
  /// The host's time to queue all of it.
  Series queuing = experiment.host_times("queuing_ns");
  /// From the first kernel's end to the second one's start.
  Series gap = experiment.series("gap_ns");
  /// From events just before and after the work.
  Series reading = experiment.series("reading_ns");
  Count runs = experiment.count("runs");
  /// The runs in which the number did not arrive.
  Count disordered = experiment.count("disordered");
};

enum class DependentPart : std::uint8_t { pair, second };

/// Programmatic dependent launch: a short kernel may start while a long one runs, and waits for it
/// from within. The method times both, or only the second.
struct DependentLaunch {
  Method method;
  DependentPart timed;
  Experiment experiment{stage_for(clock_of(method)),
                        {"dependent", name(timed), name(method)},
                        std::max(2, row_of(methods, method).since)};
  Series reading = experiment.series("reading_ns");
  /// From the start of what is timed to the second kernel's end.
  Series witness = experiment.witness();
  Series first = experiment.series("first_ns");
  /// From the second kernel's start to the first one's end.
  Series overlap = experiment.series("overlap_ns", SampleRange::any);
  /// From the first kernel's end to the end of the second one's wait.
  Series handover = experiment.series("handover_ns", SampleRange::any);
  /// The second kernel's time after its wait.
  Series own = experiment.series("own_ns");
};

enum class HostMemory : std::uint8_t { pageable, pinned };

struct CopyBehindKernel {
  HostMemory memory;
  Experiment experiment{Stage::bare, {"copy_behind", name(memory)}};
  /// The host's time in the copy call.
  Series call = experiment.host_times("call_ns");
  Series witness = experiment.witness();
};

struct QueueDepth {
  Experiment experiment{Stage::bare, {"queue_depth"}};
  /// How many launches a held stream accepts.
  Series depth = experiment.series("depth");
};

/// Events on one stream, and the kernel on another.
struct OtherStream {
  Experiment experiment{Stage::bare, {"other_stream"}};
  Series reading = experiment.series("reading_ns");
  Series witness = experiment.witness();
};

/// The host waits between recording the first event and launching.
struct DelayedLaunch {
  Method events;
  Experiment experiment{Stage::bare, {"delayed_launch", name(events)}};
  Series reading = experiment.series("reading_ns");
  Series witness = experiment.witness();
  Series delay = experiment.host_times("delay_ns");
};

}  // namespace gputime::experiment
