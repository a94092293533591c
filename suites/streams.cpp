#include <algorithm>

#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

/// Takes the ratio from the witness or from CUPTI's records, whichever is nearer to failing.
Statistic span_over_sum(Method tracing, Side side) {
  const StreamOverlap overlap{tracing};
  const auto compute = [=](const Evidence& evidence) {
    const Estimate real = median_ratio(evidence, overlap.span, overlap.busy);
    const Estimate shown = median_ratio(evidence, overlap.traced_span, overlap.busy);
    return side == Side::at_most ? highest({real, shown}) : lowest(real, shown);
  };
  return {"time taken / the kernels' durations added up",
          Unit::ratio,
          compute,
          {overlap.busy, overlap.span, overlap.traced_span}};
}

/// `host_synced` depends on the three plain syncs. No method depends on the other waits.
std::vector<Method> methods_that_use(SyncCall call) {
  return call == SyncCall::stream || call == SyncCall::event || call == SyncCall::device
             ? std::vector{Method::host_synced}
             : std::vector<Method>{};
}

Fault early_fault(SyncCall call) {
  if (call == SyncCall::copy_to_host) {
    return "early_copy"_fault;
  }
  if (call == SyncCall::host_function) {
    return "unordered_host_functions"_fault;
  }
  return row_of(sync_calls, call).waiting == Waiting::polls ? "early_poll"_fault
                                                            : "early_sync"_fault;
}

Check sync_waits(SyncCall call) {
  const SyncWait sync{call};
  return {
      .id = id("streams.sync_waits", row_of(sync_calls, call).name),
      .claim = "A wait never ends before the work has ended.",
      .subject = row_of(sync_calls, call).description,
      .basis = Basis::documented,
      .least = {{sync.syncs, fewest_samples}},
      .vouches_for = methods_that_use(call),
      .logic = Logic::invariant,
      .figure = {"early returns", Unit::count,
                 [=](const Evidence& evidence) {
                   const auto too_short =
                       std::ranges::count_if(ratios(evidence.samples_or_none(sync.witness),
                                                    evidence.samples_or_none(sync.synced)),
                                             [](double ratio) { return ratio > 1.1; });
                   return Estimate::exact(
                       std::max(evidence.total(sync.early), static_cast<double>(too_short)));
                 }},
      .bound = none(),
      .reason =
          "The kernel's last act is a write that the host can see. A wait also counts as early if "
          "the kernel took a tenth longer than it. A rare early return is for "
          "`generated.order.waits` to find.",
      .cause = "the driver, or a layer in front of it, does not wait",
      .faults = {early_fault(call)},
      .note = first_offender(sync),
  };
}

Check sync_prompt(SyncCall call) {
  const SyncWait sync{call};
  const bool sleeping = sleeps(call);
  return {
      .id = id("streams.sync_prompt", row_of(sync_calls, call).name),
      .claim = "A wait ends soon after the work has ended.",
      .subject = row_of(sync_calls, call).description,
      .vouches_for = methods_that_use(call),
      .figure = median_difference("launch and sync minus the witness", sync.synced, sync.witness),
      .bound = at_most(sleeping ? 2 * ms : 150 * us, Unit::nanoseconds),
      .reason = sleeping
                    ? "Waking a thread takes up to 1 ms from a core's deepest sleep."
                    : "A spinning wait takes about 10 µs with its launch. One that sleeps takes "
                      "hundreds.",
      .cause = sleeping ? "the GPU's interrupts are lost or late, and the driver wakes by a timeout"
                        : "the driver sleeps or polls slowly where it should spin",
      .faults = {sleeping ? "slow_wakeup"_fault : "late_sync"_fault},
  };
}

Check host_delay(Method events) {
  const DelayedLaunch late{events};
  const bool gated = events == Method::events_gated;
  return {
      .id = gated ? "streams.gated_events_ignore_delay" : "streams.plain_events_include_delay",
      .claim = gated ? "Gated events leave out a host delay before the launch."
                     : "Plain events include a host delay before the launch.",
      .least = {late.reading, late.witness, late.delay},
      .vouches_for = {events},
      .figure = {"(reading minus the witness) / the delay", Unit::ratio,
                 [=](const Evidence& evidence) {
                   return estimate_median(
                       ratios(evidence.errors(late.reading), evidence.samples(late.delay)));
                 }},
      .bound = gated ? at_most(0.1, Unit::ratio) : at_least(0.5, Unit::ratio),
      .reason = "Of a 500 µs delay, gated events see under 1% and plain events all.",
      .cause = gated ? "the gate does not hold the stream"
                     : "the driver holds events back until a launch",
      .faults = {"swapped_gate"_fault},
  };
}

/// A stall is what a burst takes beyond three times the usual one. The host itself can cause one in
/// any process, so the interval reaches down to the share without the longest.
Estimate share_in_stalls(const Evidence& evidence) {
  const Samples bursts = evidence.samples(series_of("launch.burst"));
  const double limit = 3 * median(bursts);
  const Samples stalls = each_of(bursts, [&](double each) { return std::max(each - limit, 0.0); });
  const double share = 100 * sum(stalls) / sum(bursts);
  return {share, 100 * (sum(stalls) - largest(stalls)) / (sum(bursts) - largest(stalls)), share};
}

}  // namespace

void streams(Declarations& suite) {
  suite.add({
      .id = "streams.overlap",
      .claim = "Kernels on two streams overlap under concurrent tracing.",
      .figure = span_over_sum(Method::cupti_concurrent, Side::at_most),
      .bound = at_most(0.65, Unit::ratio),
      .reason = "Full overlap gives 0.5, and streams that share one hardware queue 0.75.",
      .cause = "the streams share a queue, or tracing serializes them",
      .suspects = {"CUDA_LAUNCH_BLOCKING", "CUDA_DEVICE_MAX_CONNECTIONS"},
      .faults = {"one_queue"_fault, "swapped_tracing"_fault},
  });

  suite.add({
      .id = "streams.serialized",
      .claim = "Kernels on two streams do not overlap under serial tracing.",
      .basis = Basis::documented,
      .vouches_for = {Method::cupti_serial},
      .figure = span_over_sum(Method::cupti_serial, Side::at_least),
      .bound = at_least(0.9, Unit::ratio),
      .reason =
          "Serial execution gives just over 1, and any overlap of these kernels gives 0.75 or "
          "less.",
      .cause = "CUPTI traces concurrently though serial tracing was asked for",
      .faults = {"swapped_tracing"_fault},
  });

  suite.add({
      .id = "streams.starts_without_sync",
      .claim = "Launched work starts without any further CUDA call.",
      .figure = figure_of("launch to the kernel's first write", Unit::nanoseconds,
                          UnsyncedStart{}.latency),
      .bound = at_most(500 * us, Unit::nanoseconds),
      .reason =
          "It takes about 10 µs. A driver that batches holds work for milliseconds, or for ever.",
      .cause = "the driver batches launches until a sync, as WDDM does under WSL2",
      .faults = {"late_start"_fault},
  });

  for (const auto declare : {sync_waits, sync_prompt}) {
    for (const auto& call : sync_calls) {
      suite.add(declare(call.value));
    }
  }

  const CopyBehindKernel copy{HostMemory::pageable};
  suite.add({
      .id = "streams.next_call_waits",
      .claim = "The next blocking call waits for the kernel ahead of it.",
      .basis = Basis::documented,
      .figure =
          paired_ratio("a 1,200-byte cudaMemcpy / the kernel ahead of it", copy.call, copy.witness),
      .bound = at_least(0.5, Unit::ratio),
      .reason = "A copy that waits takes all of the kernel's 1 ms, and one that does not about 1%.",
      .cause = "the launch already waited, or the copy does not",
      .suspects = {"CUDA_LAUNCH_BLOCKING"},
      .faults = {"launch_blocking"_fault},
  });

  const CopyBehindKernel pinned{HostMemory::pinned};
  suite.add({
      .id = "streams.pinned_copy_returns",
      .claim = "An asynchronous copy to pinned memory returns before the kernel ahead of it ends.",
      .figure =
          paired_ratio("cudaMemcpyAsync / the kernel ahead of it", pinned.call, pinned.witness),
      .bound = at_most(0.25, Unit::ratio),
      .reason = "Queuing takes under 1% of the kernel's 1 ms, and waiting all of it.",
      .cause = "copies go through a bounce buffer, as under confidential computing",
      .faults = {"pageable_staging"_fault},
  });

  suite.add({
      .id = "streams.queue_depth",
      .claim = "A stream takes hundreds of launches before one has to wait.",
      // Each sample is itself a count of launches.
      .least = {{QueueDepth{}.depth, 1}},
      .figure = figure_of("launches queued behind a held stream", Unit::count, QueueDepth{}.depth),
      .bound = at_least(640, Unit::count),
      .reason = "The queue holds about 1,020, and the next smaller setting halves that.",
      .cause = "the launch queue is short, so the host cannot run ahead of the GPU",
      .suspects = {"CUDA_SCALE_LAUNCH_QUEUES"},
      .faults = {"short_queue"_fault},
  });

  suite.add({
      .id = "streams.rare_stalls",
      .claim = "Rare stalls take only a small share of the time that launching takes.",
      .needs = {CostTable{CostPhase::worn}},
      .least = {series_of("launch.burst")},
      .figure = {"share of the time of bursts of launches that goes to stalls", Unit::percent,
                 share_in_stalls},
      .bound = at_most(25, Unit::percent),
      .reason = "A healthy host loses its core for up to 3 ms a few times in 100,000 launches. One "
                "launch in 1,000 that sleeps for 10 ms gives 75%.",
      .cause = "the driver stalls, or something that polls it holds its lock",
      .faults = {"rare_stalls"_fault},
  });

  suite.add({
      .id = "streams.no_stalls",
      .claim = "Launches into a queue with room do not stall.",
      .least = {{BackToBackLaunches{}.launch, 3000}},
      .figure = {"share of launches that take over 1 ms", Unit::percent,
                 [](const Evidence& evidence) {
                   const Samples costs = evidence.samples(BackToBackLaunches{}.launch);
                   const auto stalls =
                       std::ranges::count_if(costs, [](double cost) { return cost > 1 * ms; });
                   return estimate_share(stalls, costs.size()) * 100;
                 }},
      .bound = at_most(0.3, Unit::percent),
      .reason = "A healthy host loses its core for milliseconds a few times in 100,000 launches. "
                "Stalls at this rate would double the cost of launching.",
      .cause = "the driver stalls, or something that polls it holds its lock",
      .faults = {"stalling_launches"_fault},
      .note =
          [](const Evidence& evidence) {
            const Samples costs = evidence.samples(BackToBackLaunches{}.launch);
            return "a launch takes " + format_duration(median(costs)) + " at the median and " +
                   format_duration(largest(costs)) + " at most";
          },
  });

  const OtherStream other;
  suite.add({
      .id = "streams.events_miss_other_stream",
      .claim = "Events on one stream do not time work on another.",
      .figure =
          paired_ratio("events / the kernel on the other stream", other.reading, other.witness),
      .bound = at_most(0.25, Unit::ratio),
      .reason = "They see only the launch call, which is about 1% of the kernel's 1 ms.",
      .cause = "non-blocking streams wait for each other",
      .suspects = {"CUDA_LAUNCH_BLOCKING", "CUDA_DEVICE_MAX_CONNECTIONS"},
      .faults = {"launch_blocking"_fault},
  });

  suite.add(host_delay(Method::events));
  suite.add(host_delay(Method::events_gated));
}

}  // namespace gputime::claims
