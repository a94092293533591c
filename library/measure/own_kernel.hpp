#pragma once

#include "core/record.hpp"

/// A record of a user's own kernel has no checks, and measurements named `own/PART/NAME`.
namespace gputime::own {

inline constexpr std::string_view prefix = "own";
/// Under `Options::hurry`. One sample would have no interval.
inline constexpr int fewest_hurried_samples = 2;

/// The first calls of the work, watched without CUPTI.
struct FirstCalls {
  std::string_view kernel;
  Experiment experiment{Stage::bare, {prefix, "call", kernel}};
  /// The very first call, with a sync.
  Count first = experiment.count("first_ns");
  /// The shortest host time of a warm call.
  Count launch = experiment.count("launch_ns");
  /// How long the device stayed busy after the stream was idle.
  Count beyond_stream = experiment.count("beyond_stream_ns");
  /// Three empty launches and a sync.
  Count round_trip = experiment.count("round_trip_ns");
  Count clock_step = experiment.count("clock_step_ns");
  /// 1 if the work waits for the GPU.
  Count blocked = experiment.count("blocked");
  /// 1 if the L2 was flushed before each sample.
  Count flushed = experiment.count("flushed");

  // Older records lack the rest.
  /// How long the GPU still ran after the very first call had returned.
  Count first_tail = experiment.count("first_tail_ns");
  /// 1 in the sustained regime.
  Count sustained = experiment.count("sustained");
  /// The SM clock of the rested GPU.
  Count rested_khz = experiment.count("rested_khz");
  /// What the caller says that one call moves and computes.
  Count bytes = experiment.count("bytes");
  Count operations = experiment.count("operations");

  /// The mean SM clock within one call. Zero if it could not be read.
  Count work_khz = experiment.count("work_khz");
  /// 1 if a method may have fewer than nine samples.
  Count hurried = experiment.count("hurried");
  /// 1 if another thread's work went on while this was measured.
  Count overlapped = experiment.count("overlapped");
};

/// What CUPTI shows of one call.
struct Inspection {
  std::string_view kernel;
  Experiment experiment{Stage::traced, {prefix, "inspection", kernel}};
  Count kernels = experiment.count("kernels");
  /// Copies and memsets.
  Count transfers = experiment.count("transfers");
  /// How many kernels and transfers ran outside the stream's order.
  Count escaped = experiment.count("escaped");
  /// How many kernels began while another ran.
  Count overlaps = experiment.count("overlaps");
  /// The grid's size if there was one kernel, and otherwise 0.
  Count blocks = experiment.count("blocks");

  // Older records lack the rest.
  /// How many kernels of CUDA graphs were seen, in the set-up too.
  Count graph_kernels = experiment.count("graph_kernels");
  /// How many calls that queue work returned an error. The offenders name them.
  Count failed = experiment.count("failed");
};

struct MethodReadings {
  Method method;
  std::string_view kernel;
  Experiment experiment{Stage::bare, {prefix, name(method), kernel}};
  Series reading = experiment.series("reading_ns");
  /// The reading before the samples.
  Count first = experiment.count("first_ns");
  Count converged = experiment.count("converged");
  /// Not for `host`: the errors on a one-thread and on a whole-GPU reference kernel.
  Series narrow = experiment.series("narrow_ns");
  Series wide = experiment.series("wide_ns");
  /// Only for `events_gated`: readings with nothing between the events.
  Series idle = experiment.series("idle_ns");
  /// Only for CUPTI: the most kernels, copies and memsets in one call.
  Count parts = experiment.count("parts");
  /// Only for CUPTI: the step of the GPU's clock while it traces, which is finer before Hopper.
  Count clock_step = experiment.count("clock_step_ns");

  // Older records lack the rest.
  /// The SM clock just after each sample, and at which the reference kernels ran.
  Series sm_khz = experiment.series("sm_khz");
  Count reference_khz = experiment.count("reference_khz");
  /// Only for CUPTI: the part of each reading in which none of the work ran.
  Series gaps = experiment.series("gaps_ns");
  /// Only for CUPTI: how many of the gaps lay between launches, and each call's copies and memsets.
  Series launch_gaps = experiment.series("launch_gaps");
  Series transfers = experiment.series("transfers");
  /// Only for CUPTI: from one witness's end to the next one's start, in an untraced, full queue.
  Count queued_gap = experiment.count("queued_gap_ns");
  /// Only for `host_synced`: 1 if it waited for the whole device, and not only for the stream.
  Count whole_device = experiment.count("whole_device");
  /// 1 if a sustained load ran out of time before the clock had settled.
  Count unsettled = experiment.count("unsettled");
};

/// The work in a back-to-back loop. Older records lack it.
struct LoopReadings {
  std::string_view kernel;
  Experiment experiment{Stage::bare, {prefix, "loop", kernel}};
  /// Each is the mean of `calls` calls in a row.
  Series reading = experiment.series("reading_ns");
  Count calls = experiment.count("calls");
  /// 1 if a set-up kept the calls apart.
  Count apart = experiment.count("apart");
  /// 1 if CUPTI was attached, which slows every launch.
  Count attached = experiment.count("attached");
};

/// Marks a record of several kernels, whose readings were taken in rounds and pair by their place.
/// A kernel whose pairs were all decided has left the later rounds.
struct RankingRounds {
  std::string_view title;
  Experiment experiment{Stage::bare, {prefix, "ranking", title}};
  Count margin = experiment.count("margin_ppm");
  /// How many readings each kernel has in one round.
  Count turn = experiment.count("turn");
  /// Present if the caller chose a time: 0 for the GPU's, and 1 for the loop's.
  Count by = experiment.count("by");
};

[[nodiscard]] inline bool is_ranking(const Record& record) {
  return std::ranges::any_of(record.measurements, [](const Measurement& measurement) {
    static const std::string start = RankingRounds{""}.experiment.id;
    return measurement.experiment.starts_with(start);
  });
}

[[nodiscard]] inline bool is_own_kernel(const Record& record) {
  const std::string start = std::string{prefix} + '/';
  return record.selection.empty() && !record.measurements.empty() &&
         std::ranges::all_of(record.measurements, [&](const Measurement& measurement) {
           return measurement.experiment.starts_with(start);
         });
}

}  // namespace gputime::own
