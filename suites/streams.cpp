#include <algorithm>

#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

/// The median of one series over another, pair by pair.
Statistic paired_ratio(std::string name, const Experiment& experiment, const char* numerator,
                       const char* denominator) {
  return {std::move(name), Unit::ratio, [=](const Evidence& evidence) {
            return estimate_median(ratios(evidence.samples(experiment, numerator),
                                          evidence.samples(experiment, denominator)));
          }};
}

/// By the witness and by the records, whichever is nearer to failing.
Statistic crowding(Method tracing, Side side) {
  const Experiment overlap = experiment::overlap(tracing);
  return {"time taken / the kernels' durations added up", Unit::ratio,
          [=](const Evidence& evidence) {
            const Estimate real = paired_ratio("", overlap, "span_ns", "busy_ns").compute(evidence);
            const Estimate shown =
                paired_ratio("", overlap, "traced_span_ns", "busy_ns").compute(evidence);
            return (real.value > shown.value) == (side == Side::at_most) ? real : shown;
          }};
}

Check overlap() {
  return {
      .id = "streams.overlap",
      .claim = "Kernels on two streams overlap under concurrent tracing.",
      .needs = {experiment::overlap(Method::cupti_concurrent)},
      .figure = crowding(Method::cupti_concurrent, Side::at_most),
      .bound = at_most(0.65, Unit::ratio),
      .reason = "Full overlap gives 0.5, and streams that share one hardware queue 0.75.",
      .cause = "the streams share a queue, or tracing serializes them",
      .suspects = {"CUDA_LAUNCH_BLOCKING", "CUDA_DEVICE_MAX_CONNECTIONS"},
      .faults = {Fault::one_queue, Fault::swapped_tracing},
  };
}

Check no_overlap() {
  return {
      .id = "streams.serialized",
      .claim = "Kernels on two streams do not overlap under serial tracing.",
      .basis = Basis::documented,
      .needs = {experiment::overlap(Method::cupti_serial)},
      .figure = crowding(Method::cupti_serial, Side::at_least),
      .bound = at_least(0.9, Unit::ratio),
      .reason =
          "One after another gives just over 1, and any overlap of these kernels 0.75 or less.",
      .cause = "CUPTI traces concurrently though serial tracing was asked for",
      .faults = {Fault::swapped_tracing},
  };
}

Check starts_unsynced() {
  return {
      .id = "streams.starts_without_sync",
      .claim = "Launched work starts without any further CUDA call.",
      .needs = {experiment::unsynced_start()},
      .figure = {"launch to the kernel's first write", Unit::nanoseconds,
                 [](const Evidence& evidence) {
                   return estimate_median(
                       evidence.samples(experiment::unsynced_start(), "latency_ns"));
                 }},
      .bound = at_most(500 * us, Unit::nanoseconds),
      .reason =
          "It takes about 10 µs. A driver that batches holds work for milliseconds, or for ever.",
      .cause = "the driver batches launches until a sync, as WDDM does under WSL2",
      .faults = {Fault::late_start},
  };
}

Check sync_waits(std::string_view kind) {
  const Experiment sync = experiment::sync(kind);
  return {
      .id = id("streams.sync_waits", kind),
      .claim = "A sync never returns before the work has ended.",
      .basis = Basis::documented,
      .needs = {sync},
      .logic = Logic::invariant,
      .figure = {"early returns", Unit::count,
                 [=](const Evidence& evidence) {
                   return Estimate::exact(evidence.total(sync, "early"));
                 }},
      .bound = none(),
      .reason = "The kernel's last act is a write that the host can see.",
      .cause = "the driver, or a layer in front of it, does not wait",
      .exposure = Exposure::nothing,
      .faults = {Fault::early_sync},
      .note = first_offender(sync),
  };
}

Check sync_prompt(std::string_view kind) {
  const Experiment sync = experiment::sync(kind);
  return {
      .id = id("streams.sync_prompt", kind),
      .claim = "A sync returns soon after the work has ended.",
      .needs = {sync},
      .figure = {"launch and sync less the witness", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   return estimate_median(evidence.excess(sync, "synced_ns"));
                 }},
      .bound = at_most(150 * us, Unit::nanoseconds),
      .reason =
          "A spinning sync takes about 10 µs with its launch. One that sleeps takes hundreds.",
      .cause = "the driver sleeps or polls slowly where it should spin",
      .faults = {Fault::late_sync},
  };
}

Check wait_lands() {
  const Experiment copy = experiment::copy_behind("pageable");
  return {
      .id = "streams.next_call_waits",
      .claim = "The wait for a kernel lands on the next blocking call.",
      .basis = Basis::documented,
      .needs = {copy},
      .figure = paired_ratio("a 1,200-byte cudaMemcpy / the kernel ahead of it", copy, "call_ns",
                             "witness_ns"),
      .bound = at_least(0.5, Unit::ratio),
      .reason = "A copy that waits takes all of the kernel's 1 ms, and one that does not about 1%.",
      .cause = "the launch already waited, or the copy does not",
      .suspects = {"CUDA_LAUNCH_BLOCKING"},
      .faults = {Fault::launch_blocking},
  };
}

Check pinned_copy() {
  const Experiment copy = experiment::copy_behind("pinned");
  return {
      .id = "streams.pinned_copy_returns",
      .claim = "An asynchronous copy to pinned memory returns before the kernel ahead of it ends.",
      .needs = {copy},
      .figure =
          paired_ratio("cudaMemcpyAsync / the kernel ahead of it", copy, "call_ns", "witness_ns"),
      .bound = at_most(0.25, Unit::ratio),
      .reason = "Queuing takes under 1% of the kernel's 1 ms, and waiting all of it.",
      .cause = "copies go through a bounce buffer, as under confidential computing",
      .faults = {Fault::pageable_staging},
  };
}

Check queue_depth() {
  return {
      .id = "streams.queue_depth",
      .claim = "A stream takes hundreds of launches before one has to wait.",
      .needs = {experiment::queue_depth()},
      .figure = {"launches queued behind a held stream", Unit::count,
                 [](const Evidence& evidence) {
                   return estimate_median(evidence.samples(experiment::queue_depth(), "depth"));
                 }},
      .bound = at_least(640, Unit::count),
      .reason = "The queue holds about 1,020, and the next smaller setting halves that.",
      .cause = "the launch queue is short, so the host cannot run ahead of the GPU",
      .suspects = {"CUDA_SCALE_LAUNCH_QUEUES"},
      .faults = {Fault::short_queue},
  };
}

Check no_stalls() {
  return {
      .id = "streams.no_stalls",
      .claim = "Launches into a queue with room do not stall.",
      .needs = {experiment::launches()},
      .figure = {"share of launches that take over 1 ms", Unit::percent,
                 [](const Evidence& evidence) {
                   const Samples costs = evidence.samples(experiment::launches(), "launch_ns");
                   const auto stalls =
                       std::ranges::count_if(costs, [](double cost) { return cost > 1 * ms; });
                   return estimate_share(stalls, costs.size()) * 100;
                 }},
      .bound = at_most(0.3, Unit::percent),
      .reason =
          "A healthy host loses its core for milliseconds a few times in 100,000 launches. "
          "Stalls at this rate would double the cost of launching.",
      .cause = "the driver stalls, or something that polls it holds its lock",
      .faults = {Fault::stalling_launches},
      .note =
          [](const Evidence& evidence) {
            const Samples costs = evidence.samples(experiment::launches(), "launch_ns");
            return "a launch takes " + format_duration(median(costs)) + " at the median and " +
                   format_duration(largest(costs)) + " at most";
          },
  };
}

Check other_stream() {
  return {
      .id = "streams.events_miss_other_stream",
      .claim = "Events on one stream do not time work on another.",
      .needs = {experiment::other_stream()},
      .figure = paired_ratio("events / the kernel on the other stream", experiment::other_stream(),
                             "reading_ns", "witness_ns"),
      .bound = at_most(0.25, Unit::ratio),
      .reason = "They see only the launch call, which is about 1% of the kernel's 1 ms.",
      .cause = "non-blocking streams wait for each other",
      .suspects = {"CUDA_LAUNCH_BLOCKING", "CUDA_DEVICE_MAX_CONNECTIONS"},
      .faults = {Fault::launch_blocking},
  };
}

Check host_delay(Method events) {
  const Experiment late = experiment::delayed_launch(events);
  const bool gated = events == Method::events_gated;
  return {
      .id = gated ? "streams.gated_events_ignore_delay" : "streams.plain_events_include_delay",
      .claim = gated ? "Gated events leave out a host delay before the launch."
                     : "Plain events take in a host delay before the launch.",
      .needs = {late},
      .figure = {"reading less the witness / the delay", Unit::ratio,
                 [=](const Evidence& evidence) {
                   return estimate_median(
                       ratios(evidence.excess(late), evidence.samples(late, "delay_ns")));
                 }},
      .bound = gated ? at_most(0.1, Unit::ratio) : at_least(0.5, Unit::ratio),
      .reason = "Of a 500 µs delay, gated events see under 1% and plain events all.",
      .cause = gated ? "the gate does not hold the stream"
                     : "the driver holds events back until a launch",
      .faults = {Fault::swapped_gate},
  };
}

}  // namespace

void streams(std::vector<Check>& checks) {
  checks.insert(checks.end(), {overlap(), no_overlap(), starts_unsynced()});
  for (const auto declare : {sync_waits, sync_prompt}) {
    checks.insert(checks.end(), {declare("stream"), declare("event"), declare("device")});
  }
  checks.insert(checks.end(),
                {wait_lands(), pinned_copy(), queue_depth(), no_stalls(), other_stream(),
                 host_delay(Method::events), host_delay(Method::events_gated)});
}

}  // namespace gputime::claims
