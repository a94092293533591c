#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

/// What a method may read above the witness.
struct Allowance {
  Method method;
  /// Added to twice the method's floor, for what a real kernel's launch and drain cost beyond an
  /// empty one's.
  double margin;
  /// So that a bad floor cannot widen its own limit.
  double cap;
  const char* cause;
  Fault pads;
  Fault shortens;
};

constexpr auto allowances = std::to_array<Allowance>({
    {Method::host_synced, 50 * us, 150 * us,
     "syncs return late: the driver sleeps where it should spin", Fault::late_sync,
     Fault::early_sync},
    {Method::events, 25 * us, 60 * us, "the host is slow between recording an event and launching",
     Fault::padded_events, Fault::short_events},
    {Method::events_gated, 10 * us, 25 * us, "events are not stamped when the stream reaches them",
     Fault::padded_events, Fault::short_events},
    {Method::cupti_concurrent, 5 * us, 12 * us, "CUPTI's stamps take in more than the kernel",
     Fault::padded_records, Fault::coarse_clocks},
    {Method::cupti_serial, 5 * us, 15 * us, "CUPTI's stamps take in more than the kernel",
     Fault::padded_records, Fault::coarse_clocks},
});

/// A fork and a join, or a copy, lie inside the interval of every method but CUPTI's, and outside
/// the witness. They take about 10 µs, the host's part of a fork included.
constexpr double unwitnessed_work = 30 * us;

double both_resolutions(const Evidence& evidence, Method method) {
  return resolution(evidence, Clock::gpu) + resolution(evidence, clock_of(method));
}

Check order(std::string_view kernel) {
  const Experiment nested = experiment::nested(kernel);
  Check check{
      .id = "agreement.order",
      .claim = "On one execution, witness ≤ CUPTI ≤ events ≤ synced host.",
      .needs = {nested, experiment::readings(Clock::gpu), experiment::readings(Clock::events),
                experiment::readings(Clock::cupti)},
      .logic = Logic::invariant,
      .figure = {"worst inversion beyond 0.1% of the duration", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   const auto series = [&](const char* key) {
                     return evidence.samples(nested, key);
                   };
                   return Estimate::exact(
                       std::max({worst_inversion(series("witness_ns"), series("cupti_ns")),
                                 worst_inversion(series("cupti_ns"), series("events_ns")),
                                 worst_inversion(series("events_ns"), series("synced_ns"))}));
                 }},
      .bound = {Side::at_most, "twice the coarsest resolution of the GPU clock, events and CUPTI",
                [](const Evidence& evidence) {
                  return 2 * std::max({resolution(evidence, Clock::gpu),
                                       resolution(evidence, Clock::events),
                                       resolution(evidence, Clock::cupti)});
                }},
      .reason =
          "Each interval encloses the one before, and each reading may be a step off. "
          "CUPTI's time is scaled to a host clock that NTP may slew by 0.05%.",
      .cause = "a timer misplaces its stamps, or runs at the wrong rate",
      .exposure = Exposure::nothing,
      .faults = {Fault::padded_records},
  };
  if (kernel == "spin_10us") {
    check.faults.push_back(Fault::rare_short_event);
  }
  return check;
}

Check excess(const Allowance& allowance, std::string_view kernel) {
  const Method method = allowance.method;
  const Experiment timing = experiment::timing(method, kernel);
  const Experiment empty = experiment::timing(method, "empty");
  const bool does_more = clock_of(method) != Clock::cupti && kernel_named(kernel).several_launches;
  const double extra = does_more ? unwitnessed_work : 0;
  Check check{
      .id = id("agreement", name(method)),
      .claim = fmt::format("{} reads only a bounded time above the kernel's own.", name(method)),
      .needs = {empty, timing, experiment::readings(Clock::gpu),
                experiment::readings(clock_of(method))},
      .figure = {"reading less the witness", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   return estimate_median(evidence.excess(timing));
                 }},
      .bound = {Side::at_most,
                fmt::format("twice the excess on the empty kernel plus {}, capped at {}; plus both "
                            "clocks' resolutions and 0.1% of the duration{}",
                            format_duration(allowance.margin), format_duration(allowance.cap),
                            does_more ? ", and " + format_duration(extra) +
                                            " for its copy or its fork and join"
                                      : ""),
                [=](const Evidence& evidence) {
                  const double floor = std::max(median(evidence.excess(empty)), 0.0);
                  return std::min(2 * floor + allowance.margin, allowance.cap) + extra +
                         both_resolutions(evidence, method) +
                         rate_tolerance * median(evidence.samples(timing, "witness_ns"));
                }},
      .reason =
          "The excess is the cost of starting and finishing, which the empty kernel shows. "
          "The margin is for larger grids, and for a host that has grown cold during a long "
          "kernel.",
      .cause = allowance.cause,
      .suspects = {"CUDA_LAUNCH_BLOCKING"},
      .faults = {allowance.pads},
  };
  if (method == Method::host_synced) {
    const Experiment unsynced = experiment::timing(Method::host, kernel);
    check.needs.push_back(unsynced);
    check.note = [=](const Evidence& evidence) {
      return "without the sync the host reads " +
             format_duration(median(evidence.samples(unsynced, "reading_ns")));
    };
  }
  return check;
}

Check never_short(const Allowance& allowance) {
  const Method method = allowance.method;
  std::vector<Experiment> timings;
  timings.reserve(canonical_kernels.size());
  for (const KernelInfo& kernel : canonical_kernels) {
    timings.push_back(experiment::timing(method, kernel.name));
  }
  Check check{
      .id = id("agreement.never_short", name(method)),
      .claim = "No reading of any kernel is shorter than the kernel's own.",
      .needs = timings,
      .logic = Logic::invariant,
      .figure = {"worst shortfall beyond 0.1% of the duration", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   Samples shortfalls;
                   for (const Experiment& timing : timings) {
                     shortfalls.push_back(worst_inversion(evidence.samples(timing, "witness_ns"),
                                                          evidence.samples(timing, "reading_ns")));
                   }
                   return Estimate::exact(largest(shortfalls));
                 }},
      .bound = {Side::at_most, "the sum of both clocks' resolutions",
                [=](const Evidence& evidence) { return both_resolutions(evidence, method); }},
      .reason = "The method's interval encloses the kernel, and each reading may be a step off.",
      .cause = "work escapes the interval, or the timer is too coarse or too slow",
      .exposure = Exposure::nothing,
      .faults = {allowance.shortens},
  };
  check.needs.insert(check.needs.end(),
                     {experiment::readings(Clock::gpu), experiment::readings(clock_of(method))});
  return check;
}

}  // namespace

void agreement(std::vector<Check>& checks) {
  for_kernels(checks, {}, order);
  for (const Allowance& allowance : allowances) {
    for_kernels(checks, {}, [&](std::string_view kernel) { return excess(allowance, kernel); });
  }
  for (const Allowance& allowance : allowances) {
    checks.push_back(never_short(allowance));
  }
}

}  // namespace gputime::claims
