#include <fmt/format.h>

#include <algorithm>

#include "core/clock_properties.hpp"
#include "core/ranges.hpp"
#include "suites/allowances.hpp"
#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

/// A fork and a join, or a copy, lie inside the interval of every method but CUPTI's, and outside
/// the witness. They take about 10 µs, the host's part of a fork included.
constexpr double unwitnessed_work = 30 * us;

double both_resolutions(const Evidence& evidence, Method method) {
  const Clock clock = clock_of(method);
  return std::min(witness_step(evidence, clock), resolution_cap) + resolution(evidence, clock);
}

Check order(const Kernel& kernel) {
  const NestedTimers nested{kernel};
  const int few = kernel.length == Length::over_10ms ? 1 : 3;
  const int runs = nested.finds_rare_faults() ? NestedTimers::many_samples : few;
  Check check{
      .id = "agreement.order",
      .claim = "On one execution, witness ≤ CUPTI ≤ events ≤ synced host.",
      .needs = {ClockReadings{Clock::gpu}, ClockReadings{Clock::events},
                ClockReadings{Clock::cupti}},
      .least = {{nested.witness, runs},
                {nested.cupti, runs},
                {nested.events, runs},
                {nested.synced, runs}},
      .vouches_for = methods_on(Clock::gpu),
      .logic = Logic::invariant,
      .figure = {"worst inversion beyond 0.1% of the duration", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   const auto inversion = [&](const Series& inner, const Series& outer) {
                     return worst_inversion(evidence.samples(inner), evidence.samples(outer));
                   };
                   return Estimate::exact(std::max({inversion(nested.witness, nested.cupti),
                                                    inversion(nested.cupti, nested.events),
                                                    inversion(nested.events, nested.synced)}));
                 }},
      .bound = {Side::at_most, "twice the coarsest resolution of the GPU clock, events and CUPTI",
                [](const Evidence& evidence) {
                  return 2 * std::max({resolution(evidence, Clock::gpu),
                                       resolution(evidence, Clock::events),
                                       resolution(evidence, Clock::cupti)});
                }},
      .reason =
          "Each interval encloses the one before, and each reading may be off by one clock step. "
          "CUPTI's time is scaled to a host clock that NTP may slew by 0.05%.",
      .cause = "a timer misplaces its stamps, or runs at the wrong rate",
      // Events around `burst` also span its fork and join, which would hide a padded CUPTI time.
      .faults = {kernel == kernel_named("burst") ? "short_events"_fault : "padded_records"_fault},
  };
  if (nested.finds_rare_faults()) {
    check.faults.push_back("rare_short_event"_fault);
  }
  return check;
}

Check bounded_error(const Allowance& allowance, const Kernel& kernel) {
  const Method method = allowance.method;
  const KernelTiming timing{method, kernel};
  const KernelTiming empty{method, kernel_named("empty")};
  const bool does_more = clock_of(method) != Clock::cupti && kernel.several_launches;
  const double extra = does_more ? unwitnessed_work : 0;
  Check check{
      .id = id("agreement", name(method)),
      .claim = fmt::format("{} reads only a bounded time above the kernel's own.", name(method)),
      .needs = {empty, timing, ClockReadings{Clock::gpu}, ClockReadings{clock_of(method)}},
      .least = {timing.reading, timing.witness, empty.reading, empty.witness},
      .vouches_for = {method},
      .bounds_offset = true,
      .figure = median_difference("reading minus the witness", timing.reading, timing.witness),
      .bound = {Side::at_most,
                fmt::format("twice the error on the empty kernel plus {}, capped at {}; plus both "
                            "clocks' resolutions and 0.1% of the duration{}",
                            format_duration(allowance.margin), format_duration(allowance.cap),
                            does_more ? ", and " + format_duration(extra) +
                                            " for its copy or its fork and join"
                                      : ""),
                [=](const Evidence& evidence) {
                  const double floor = std::max(median(evidence.errors(empty.reading)), 0.0);
                  return std::min(2 * floor + allowance.margin, allowance.cap) + extra +
                         both_resolutions(evidence, method) +
                         rate_tolerance * median(evidence.samples(timing.witness));
                }},
      .reason =
          "The error is the cost of starting and finishing, which the empty kernel shows. "
          "The margin is for larger grids, and for a host that wakes slowly after a long "
          "kernel.",
      .cause = allowance.cause,
      .suspects = {"CUDA_LAUNCH_BLOCKING"},
      .faults = {allowance.pads},
  };
  if (method == Method::host_synced) {
    const KernelTiming unsynced{Method::host, kernel};
    check.needs.emplace_back(unsynced);
    check.note = [=](const Evidence& evidence) {
      return "without the sync the host reads " + typical(evidence, unsynced.reading);
    };
  }
  return check;
}

Check never_short(const Allowance& allowance, std::span<const Kernel> kernels) {
  const Method method = allowance.method;
  const auto timings =
      mapped(kernels, [&](const Kernel& each) { return KernelTiming{method, each}; });
  Check check{
      .id = id("agreement.never_short", name(method)),
      .claim = "No reading of any kernel is shorter than the kernel's own.",
      .since = row_of(methods, method).since,
      .needs = {ClockReadings{Clock::gpu}, ClockReadings{clock_of(method)}},
      .covers = {timings.begin(), timings.end()},
      .vouches_for = {method},
      .logic = Logic::invariant,
      .figure = {"worst shortfall beyond 0.1% of the duration", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   Samples shortfalls;
                   for (const KernelTiming& timing : timings) {
                     if (!evidence.measured(timing).empty()) {
                       shortfalls.push_back(worst_inversion(evidence.samples(timing.witness),
                                                            evidence.samples(timing.reading)));
                     }
                   }
                   return Estimate::exact(largest(shortfalls));
                 }},
      .bound = {Side::at_most, "the sum of both clocks' resolutions",
                [=](const Evidence& evidence) { return both_resolutions(evidence, method); }},
      .reason =
          "The method's interval encloses the kernel, and each reading may be off by one clock "
          "step.",
      .cause = "work escapes the interval, or the timer is too coarse or too slow",
      .faults = {allowance.shortens},
  };
  for (const KernelTiming& timing : timings) {
    check.least.insert(check.least.end(), {timing.reading, timing.witness});
  }
  if (clock_of(method) == Clock::events) {
    check.faults.push_back("slow_events"_fault);
  }
  return check;
}

}  // namespace

void agreement(Declarations& suite) {
  suite.for_kernels({}, order);
  for (const Allowance& allowance : allowances) {
    suite.for_kernels({}, [&](const Kernel& kernel) { return bounded_error(allowance, kernel); });
  }
  for (const Allowance& allowance : allowances) {
    suite.add(never_short(allowance, suite.kernels));
  }
}

}  // namespace gputime::claims
