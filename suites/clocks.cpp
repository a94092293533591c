#include <algorithm>
#include <cmath>

#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

Check fine_steps(Clock clock) {
  return {
      .id = id("clocks.resolution", name(clock)),
      .claim = "The timer steps finely enough to time a short kernel.",
      .needs = {experiment::readings(clock)},
      .figure = {"smallest step between readings", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   return Estimate::exact(measured_resolution(evidence, clock));
                 }},
      .bound = at_most(resolution_cap, Unit::nanoseconds),
      .reason = "GPUs before Hopper step by 1.024 µs, and later ones by 32 ns.",
      .cause = clock == Clock::host ? "the kernel's clock source ticks with the scheduler"
                                    : "the GPU's timer is coarsened, as some hypervisors do",
      .faults = {Fault::coarse_clocks},
  };
}

Check read_cost(Clock clock) {
  const bool is_api_call = clock == Clock::events;
  return {
      .id = id("clocks.read_cost", name(clock)),
      .claim = "Reading the timer is cheap.",
      .needs = {experiment::readings(clock)},
      .figure = {"time for one read", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   return estimate_median(
                       evidence.samples(experiment::readings(clock), "read_cost_ns"));
                 }},
      .bound = at_most(is_api_call ? 25 * us : 1 * us, Unit::nanoseconds),
      .reason = is_api_call
                    ? "Recording an event costs about what a launch does."
                    : "A register or the vDSO takes tens of nanoseconds. The HPET, the ACPI "
                      "timer or a trap into a hypervisor takes over a microsecond.",
      .cause = clock == Clock::host || clock == Clock::cupti
                   ? "the kernel's clock source is not the TSC"
                   : "the driver or a virtualization layer traps the access",
      .faults = {Fault::slow_clock_reads},
  };
}

Check forward(Clock clock) {
  const Experiment readings = experiment::readings(clock);
  return {
      .id = id("clocks.forward", name(clock)),
      .claim = "No interval is negative, and the timer never steps back.",
      .needs = {readings},
      .logic = Logic::invariant,
      .figure = {"negative intervals", Unit::count,
                 [=](const Evidence& evidence) {
                   return Estimate::exact(evidence.total(readings, "backward"));
                 }},
      .bound = none(),
      .reason = "Time runs forward.",
      .cause =
          "the clock was stepped, or stamps come from clocks that are out of step, as under "
          "confidential computing",
      .exposure = Exposure::nothing,
      .faults = {clock == Clock::events ? Fault::negative_event : Fault::backward_clocks},
      .note = first_offender(readings),
  };
}

Check same_rate(Clock clock) {
  const Experiment rate = experiment::rate(clock);
  const auto error_ppm = [=](const Evidence& evidence) {
    const Samples speeds =
        ratios(evidence.samples(rate, "elapsed_ns"), evidence.samples(rate, "host_elapsed_ns"));
    return (estimate_median(speeds) - Estimate::exact(1)) * 1e6;
  };
  Check check{
      .id = id("clocks.rate", name(clock)),
      .claim = "The timer keeps the rate of the host's raw clock within 0.1%.",
      .needs = {rate},
      .figure = {"rate error, either way", Unit::ppm,
                 [=](const Evidence& evidence) { return magnitude(error_ppm(evidence)); }},
      .bound = at_most(rate_tolerance * 1e6, Unit::ppm),
      .reason = "Crystals are good to about 50 ppm, and NTP may slew CUPTI's clock by 500.",
      .cause =
          "a clock is scaled wrongly; if all three rates fail it is the host's, as has been "
          "seen under WSL2",
      .faults = {Fault::fast_host_clock},
      .note =
          [=](const Evidence& evidence) {
            const double error = error_ppm(evidence).value;
            return format_quantity(std::abs(error), Unit::ppm) + (error < 0 ? " slow" : " fast");
          },
  };
  if (clock == Clock::events) {
    check.faults.push_back(Fault::fast_events);
  }
  return check;
}

Check causality(Clock clock) {
  const Experiment runs = experiment::causality(clock);
  return {
      .id = id("clocks.causality", name(clock)),
      .claim = "No kernel starts before its launch call, or ends after its sync returns.",
      .needs = {runs, experiment::readings(Clock::gpu), experiment::readings(clock)},
      .logic = Logic::invariant,
      .figure = {"furthest that a kernel lies outside its calls", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   return Estimate::exact(
                       -std::min(std::ranges::min(evidence.samples(runs, "lead_ns")),
                                 std::ranges::min(evidence.samples(runs, "lag_ns"))));
                 }},
      .bound = {Side::at_most,
                "the round trip to the GPU, capped at 5 µs, plus 1 µs and the resolution",
                [=](const Evidence& evidence) {
                  return std::min(largest(evidence.counts(runs, "round_trip_ns")), 5 * us) +
                         1 * us + resolution(evidence, clock);
                }},
      .reason =
          "Two clocks cannot be aligned more closely than a message takes between them. The margin "
          "is for their drift between two alignments.",
      .cause = "GPU time is mapped onto host time with an offset, or the host's clock was stepped",
      .faults = {Fault::skewed_clocks},
  };
}

}  // namespace

void clocks(std::vector<Check>& checks) {
  for (const auto declare : {fine_steps, read_cost, forward}) {
    for (const auto& clock : gputime::clocks) {
      checks.push_back(declare(clock.value));
    }
  }
  checks.insert(checks.end(),
                {same_rate(Clock::gpu), same_rate(Clock::events), same_rate(Clock::cupti),
                 causality(Clock::gpu), causality(Clock::cupti)});
}

}  // namespace gputime::claims
