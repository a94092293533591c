#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "suites/allowances.hpp"
#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

struct QueuingFaults {
  QueuedKind value;
  Fault blocks;
  Fault disorders;
};

constexpr auto queuing_faults = std::to_array<QueuingFaults>({
    {QueuedKind::launch, "blocking_launches"_fault, "unordered_launches"_fault},
    {QueuedKind::stream_wait, "blocking_stream_waits"_fault, "ignored_stream_waits"_fault},
    {QueuedKind::graph, "blocking_graphs"_fault, "unordered_graphs"_fault},
    {QueuedKind::transfer, "blocking_transfers"_fault, "unordered_transfers"_fault},
    {QueuedKind::host_function, "blocking_host_functions"_fault, "unordered_host_functions"_fault},
});

Check returns_early(const QueueCallInfo& call) {
  const QueuedWork work{call.value};
  return {
      .id = "queuing.returns_early",
      .claim = "A call that queues work returns without waiting for the work ahead of it.",
      .basis = Basis::documented,
      .figure =
          figure_of("time to queue it with two kernels and two events, at the 85th percentile",
                    Unit::nanoseconds, work.queuing, all_but_a_few),
      .bound = at_most(1 * ms, Unit::nanoseconds),
      .reason =
          "Queuing takes tens of microseconds. The kernel ahead holds a call that waits for 2 ms.",
      .cause = "the driver, or a layer in front of it, makes the call wait",
      .suspects = {"CUDA_LAUNCH_BLOCKING"},
      .faults = {row_of(queuing_faults, call.kind).blocks},
  };
}

Check in_order(const QueueCallInfo& call) {
  const QueuedWork work{call.value};
  Check check{
      .id = "queuing.in_order",
      .claim = "Queued work runs wholly after the work ahead of it, and before the work behind it.",
      .basis = Basis::documented,
      .least = {{work.runs, fewest_samples}},
      .logic = Logic::invariant,
      .figure = total_of("runs out of order", work.disordered),
      .bound = none(),
      .reason =
          "The work carries a number from a kernel that writes it last to one that reads it first.",
      .cause = "the driver does not keep the stream's order, so no timer encloses this work",
      .faults = {row_of(queuing_faults, call.kind).disorders},
      .note = first_offender(work),
  };
  if (call.value == QueueCall::legacy_barrier) {
    check.faults.push_back("no_legacy_barrier"_fault);
  }
  return check;
}

Check events_around(const QueueCallInfo& call) {
  const QueuedWork work{call.value};
  const bool transfers = call.kind == QueuedKind::transfer;
  const double margin = transfers ? 50 * us : 25 * us;
  return {
      .id = "queuing.events",
      .claim = "Events around queued work read the time between the kernels on either side.",
      .least = {work.reading, work.gap},
      .figure = {"difference between the reading and that time, at the 85th percentile",
                 Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   const Samples errors =
                       differences(evidence.samples(work.reading), evidence.samples(work.gap));
                   return all_but_a_few(
                       each_of(errors, [](double error) { return std::abs(error); }));
                 }},
      .bound = {Side::at_most, format_duration(margin) + " plus 0.1% of the time",
                [=](const Evidence& evidence) {
                  return margin + rate_tolerance * median(evidence.samples(work.gap));
                }},
      .reason =
          "The end of one kernel and the start of the next lie outside the events, and take about "
          "3 µs. A handover to a copy engine and back adds up to 15.",
      .cause = "events do not wait for this kind of work, or it does not wait for them",
      .suspects = {"CUDA_LAUNCH_BLOCKING"},
      .faults = {transfers ? "padded_events"_fault : "slightly_padded_events"_fault},
  };
}

Check dependent_overlaps(Method method) {
  const DependentLaunch pair{method, DependentPart::pair};
  return {
      .id = id("queuing.dependent_overlaps", name(method)),
      .claim = "Timing a kernel together with its programmatic dependent leaves them overlapping.",
      .least = {pair.overlap, pair.first, pair.reading, pair.witness},
      .excuses = {before_hopper},
      .figure = paired_ratio("their overlap / the first kernel", pair.overlap, pair.first),
      .bound = at_least(0.5, Unit::ratio),
      .reason =
          "The second kernel starts a few microseconds into the first one's 200, or not at all.",
      .cause = "the driver, or this method, keeps a dependent kernel from starting early",
      .suspects = {"CUDA_LAUNCH_BLOCKING"},
      .faults = {"no_dependent_overlap"_fault},
      .note =
          [=](const Evidence& evidence) {
            return fmt::format("reads {} for a pair that takes {}", typical(evidence, pair.reading),
                               typical(evidence, pair.witness));
          },
  };
}

Check dependent_reading(const Allowance& allowance) {
  const DependentLaunch pair{allowance.method, DependentPart::pair};
  const DependentLaunch second{allowance.method, DependentPart::second};
  return {
      .id = id("queuing.dependent_reading", name(allowance.method)),
      .claim =
          "A dependent kernel, alone or with the one ahead, reads as the time from the first entry "
          "to the last exit, with any wait within it.",
      .least = {pair.reading, pair.witness, second.reading, second.witness, second.overlap,
                second.first, second.own},
      .excuses = {before_hopper},
      .figure = {"difference between the reading and the witness, alone or as a pair",
                 Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   const auto error = [&](const DependentLaunch& timed) {
                     return magnitude(estimate_median(evidence.errors(timed.reading)));
                   };
                   return highest({error(pair), error(second)});
                 }},
      .bound = at_most(allowance.cap, Unit::nanoseconds),
      .reason = "It is the most that the method may read above any other kernel.",
      .cause = "the method stamps a dependent kernel at other points than its entry and its exit",
      .suspects = {"CUDA_LAUNCH_BLOCKING"},
      .faults = {allowance.pads},
      .note =
          [=](const Evidence& evidence) {
            return fmt::format("alone, it reads {} for {} of its own work, and {} the overlap",
                               typical(evidence, second.reading), typical(evidence, second.own),
                               median_ratio(evidence, second.overlap, second.first).value > 0.5
                                   ? "keeps"
                                   : "ends");
          },
  };
}

}  // namespace

void queuing(Declarations& suite) {
  for (const auto declare : {returns_early, in_order, events_around}) {
    for (const QueueCallInfo& call : queue_calls) {
      Check check = declare(call);
      check.id = id(check.id, call.name);
      check.subject = call.description;

      if (call.value == QueueCall::cluster_launch) {
        check.excuses = {before_hopper};
      }
      suite.add(std::move(check));
    }
  }

  const DependentLaunch pair{Method::host, DependentPart::pair};
  suite.add({
      .id = "queuing.dependent_waits",
      .claim = "A dependent kernel's wait ends only after the kernel ahead of it has ended.",
      .basis = Basis::documented,
      .needs = {ClockReadings{Clock::gpu}},
      .excuses = {before_hopper},
      .logic = Logic::invariant,
      .figure =
          figure_of("furthest that the wait ends too early", Unit::nanoseconds, pair.handover,
                    [](const Samples& waits) { return Estimate::exact(-std::ranges::min(waits)); }),
      .bound = {Side::at_most, "the GPU clock's resolution",
                [](const Evidence& evidence) { return resolution(evidence, Clock::gpu); }},
      .reason = "Two SMs may read the clock one step apart.",
      .cause = "cudaGridDependencySynchronize does not wait",
      .faults = {"unordered_launches"_fault},
  });

  for (const MethodInfo& method : methods) {
    if (method.value != Method::cupti_serial) {
      suite.add(dependent_overlaps(method.value));
    }
  }
  Check serialized = dependent_overlaps(Method::cupti_serial);
  serialized.id = "queuing.dependent_serialized";
  serialized.claim = "Serial tracing ends the overlap of a kernel with its programmatic dependent.";
  serialized.bound = at_most(0.1, Unit::ratio);
  serialized.cause = "CUPTI traces concurrently though serial tracing was asked for";
  serialized.suspects = {};
  serialized.faults = {"swapped_tracing"_fault};
  suite.add(std::move(serialized));
  for (const Allowance& allowance : allowances) {
    suite.add(dependent_reading(allowance));
  }
}

}  // namespace gputime::claims
