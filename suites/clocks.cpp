#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/clock_properties.hpp"
#include "core/clock_reasons.hpp"
#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

Check fine_steps(Clock clock) {
  return {
      .id = id("clocks.resolution", name(clock)),
      .claim = "The timer steps finely enough to time a short kernel.",
      .least = {{ClockReadings{clock}.reads, 400}},
      .figure = {"smallest step between readings", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   return Estimate::exact(clock_step(evidence, clock));
                 }},
      .bound = at_most(resolution_cap, Unit::nanoseconds),
      .reason =
          "GPUs before Hopper step by 1.024 µs, and Hopper by 32 ns. Events on a B200 are reported "
          "to step by up to 2.05 µs.",
      .cause = clock == Clock::host ? "the host's clock source ticks with the scheduler"
                                    : "the GPU's timer is coarsened, as some hypervisors do",
      .faults = {"coarse_clocks"_fault},
  };
}

Check read_cost(Clock clock) {
  const bool is_api_call = clock == Clock::events;
  return {
      .id = id("clocks.read_cost", name(clock)),
      .claim = "Reading the timer is cheap.",
      .figure = figure_of("time for one read", Unit::nanoseconds, ClockReadings{clock}.read_cost),
      .bound = at_most(is_api_call ? 25 * us : 1 * us, Unit::nanoseconds),
      .reason = is_api_call
                    ? "Recording an event costs about what a launch does."
                    : "A register or the vDSO takes tens of nanoseconds. The HPET, the ACPI "
                      "timer or a trap into a hypervisor takes over a microsecond.",
      .cause = clock == Clock::host || clock == Clock::cupti
                   ? "the host's clock source is not the TSC"
                   : "the driver or a virtualization layer traps the access",
      .faults = {"slow_clock_reads"_fault},
  };
}

Check forward(Clock clock) {
  const ClockReadings readings{clock};
  return {
      .id = id("clocks.forward", name(clock)),
      .claim = "No interval is negative, and the timer never steps back.",
      .least = {{readings.reads, 400}},
      .logic = Logic::invariant,
      .figure = total_of("negative intervals", readings.backward),
      .bound = none(),
      .reason = "Time runs forward.",
      .cause =
          "the clock was stepped, or stamps come from clocks that are out of step, as under "
          "confidential computing",
      .faults = {clock == Clock::events ? "negative_event"_fault : "backward_clocks"_fault},
      .note = first_offender(readings),
  };
}

Check same_rate(Clock clock) {
  const ClockRate rates{clock};
  const auto error_ppm = [=](const Evidence& evidence) {
    return rate_error(evidence, clock) * 1e6;
  };
  Check check{
      .id = id("clocks.rate", name(clock)),
      .claim = "The timer keeps the rate of the host's raw clock within 0.1%.",
      .least = {rates.elapsed, rates.host_elapsed},
      .figure = {"size of the rate error", Unit::ppm,
                 [=](const Evidence& evidence) { return magnitude(error_ppm(evidence)); }},
      .bound = at_most(rate_tolerance * 1e6, Unit::ppm),
      .reason = "Crystals are good to about 50 ppm, and NTP may slew CUPTI's clock by 500.",
      .cause =
          "a clock is scaled wrongly; if all three rates fail it is the host's, as has been "
          "seen under WSL2",
      .faults = {"fast_host_clock"_fault},
      .note =
          [=](const Evidence& evidence) {
            const double error = error_ppm(evidence).value;
            return format_quantity(std::abs(error), Unit::ppm) + (error < 0 ? " slow" : " fast");
          },
  };
  if (clock == Clock::events) {
    check.faults.push_back("fast_events"_fault);
  } else if (clock == Clock::cupti) {
    check.faults.push_back("slewing_clock"_fault);
  }
  return check;
}

/// The largest rate error among the groups of intervals, which each have one length.
Estimate worst_long_rate(const Evidence& evidence, Level level) {
  const Samples lengths = evidence.samples(LongIntervals{}.host_elapsed);
  const Samples speeds = ratios(evidence.samples(LongIntervals{}.elapsed), lengths);
  if (largest(lengths) < static_cast<double>(Nanoseconds{LongIntervals::longest(level)}.count()) ||
      speeds.size() % LongIntervals::group_size != 0) {
    throw std::domain_error("the longest intervals are missing");
  }
  std::vector<Estimate> errors;
  for (auto group = speeds.begin(); group != speeds.end(); group += LongIntervals::group_size) {
    const Estimate speed = estimate_median({group, group + LongIntervals::group_size});
    errors.push_back(magnitude(speed - Estimate::exact(1)) * 1e6);
  }
  return highest(errors);
}

Check long_rate(Level level) {
  const LongIntervals intervals;
  const bool is_quick = level == Level::quick;
  return {
      .id = id("clocks.long_rate", is_quick ? "half_second" : "ten_seconds"),
      .claim = "Events keep their rate over long intervals, with other work between them.",
      .level = level,
      .least = {intervals.elapsed, intervals.host_elapsed},
      .vouches_for = methods_on(Clock::events),
      .figure = {"the largest rate error among intervals that double in length", Unit::ppm,
                 [=](const Evidence& evidence) { return worst_long_rate(evidence, level); }},
      .bound = at_most(rate_tolerance * 1e6, Unit::ppm),
      .reason = "Crystals are good to about 50 ppm.",
      .cause = "long event times are scaled wrongly, or a counter wraps",
      .faults = {is_quick ? "drifting_events"_fault : "wrapping_events"_fault},
      .note =
          [=](const Evidence& evidence) {
            return "over up to " +
                   format_duration(largest(evidence.samples(intervals.host_elapsed)));
          },
  };
}

Check causality(Clock clock) {
  const Causality runs{clock};
  return {
      .id = id("clocks.causality", name(clock)),
      .claim = "No kernel starts before its launch call, or ends after its sync returns.",
      .needs = {ClockReadings{Clock::gpu}, ClockReadings{clock}},
      .least = {{runs.lead, 300}, {runs.lag, 300}},
      .logic = Logic::invariant,
      .figure = {"furthest that a kernel lies outside its calls", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   return Estimate::exact(-std::min(std::ranges::min(evidence.samples(runs.lead)),
                                                    std::ranges::min(evidence.samples(runs.lag))));
                 }},
      .bound = {Side::at_most,
                "the round trip to the GPU, capped at 5 µs, plus 1 µs and the resolution",
                [=](const Evidence& evidence) {
                  return std::min(largest(evidence.counts(runs.round_trip)), 5 * us) + 1 * us +
                         resolution(evidence, clock);
                }},
      .reason =
          "Two clocks cannot be aligned more closely than a message takes between them. The margin "
          "is for their drift between two alignments.",
      .cause = "GPU time is mapped onto host time with an offset, or the host's clock was stepped",
      .exposure = Exposure::any_disturbance,
      .faults = {"skewed_clocks"_fault},
  };
}
constexpr std::size_t fewest_for_a_median = 5;

/// The upper over the lower quartile, so that a few samples from before the GPU was warm do not
/// count. Most samples come from one worker, so the medians of the workers are compared too.
Estimate spread(const Evidence& evidence, const Series& series) {
  const Samples all = evidence.samples(series);
  Samples medians{median(all)};
  for (const Measurement* worker : evidence.measured(series.experiment)) {
    if (const Samples own = samples_of(*worker, series); own.size() >= fewest_for_a_median) {
      medians.push_back(median(own));
    }
  }
  const Estimate within = estimate_quantile(all, 0.75) / estimate_quantile(all, 0.25);
  const Estimate between =
      Estimate::exact(largest(medians)) / Estimate::exact(std::ranges::min(medians));
  return highest({within, between});
}

constexpr double boost_range = 1.5;

/// How far each of a worker's samples is below the third highest one so far, as a factor. One or
/// two high samples do not set the level, and a rise from the base clock does not count.
Samples falls_within(const Samples& clock, double least_level) {
  std::multiset<double, std::greater<>> so_far;
  Samples levels;
  for (const double sample : clock) {
    so_far.insert(sample);
    levels.push_back(
        std::max({sample, least_level, so_far.size() < 3 ? 0 : *std::next(so_far.begin(), 2)}));
  }
  return ratios(levels, clock);
}

struct ClockFall {
  Estimate factor;
  /// Whether workers were left out, because the power cap explains their falls.
  bool capped = false;
};

ClockFall clock_fall(const Evidence& evidence) {
  // 0.75 over the bound of 1.5 lets a clock start at half of its usual peak. An A100's base clock
  // is 54% of its peak.
  const double least_level = 0.75 * quantile(evidence.samples(Conditions{}.sm_khz), 0.9);
  ClockFall fall;
  Samples falls{1};
  double earlier_level = 0;
  double between_workers = 1;
  for (const Measurement* worker : evidence.measured(Conditions{})) {
    const Samples clock = samples_of(*worker, Conditions{}.sm_khz);
    const Samples own = falls_within(clock, least_level);
    // A short worker may end before the clock has risen.
    const bool is_long = clock.size() >= fewest_for_a_median;
    const double behind =
        is_long ? ratios({std::max(earlier_level, least_level)}, {largest(clock)}).front() : 1;
    earlier_level = std::max(earlier_level, is_long ? median(clock) : 0);
    if (std::max(behind, largest(own)) > boost_range &&
        clock_reason::is_often_capped(*worker, evidence.record().gpu)) {
      fall.capped = true;
    } else {
      falls.insert(falls.end(), own.begin(), own.end());
      between_workers = std::max(between_workers, behind);
    }
  }
  fall.factor = highest({estimate_quantile(falls, 0.75), Estimate::exact(between_workers)});
  return fall;
}

Estimate uncapped_clock_fall(const Evidence& evidence) {
  // Decided on all rounds, so that the cap in one round cannot excuse another.
  if (const ClockFall whole = clock_fall(evidence.all_rounds());
      whole.capped && whole.factor.high <= boost_range) {
    throw NotApplicable("the power cap lowers the SM clock by more than the bound");
  }
  return clock_fall(evidence).factor;
}

}  // namespace

void clocks(Declarations& suite) {
  const auto add = [&](Check (*declare)(Clock), std::initializer_list<Clock> subjects) {
    for (const Clock clock : subjects) {
      Check check = declare(clock);
      check.vouches_for = methods_on(clock);
      suite.add(std::move(check));
    }
  };
  for (const auto declare : {fine_steps, read_cost, forward}) {
    add(declare, {Clock::host, Clock::gpu, Clock::events, Clock::cupti});
  }
  add(same_rate, {Clock::gpu, Clock::events, Clock::cupti});
  suite.add(long_rate(Level::quick));
  suite.add(long_rate(Level::full));
  add(causality, {Clock::gpu, Clock::cupti});

  suite.add({
      .id = "clocks.steady.sm_clock",
      .claim = "Once warm, the SM clock is steady to the run's end.",
      .least = {{Conditions{}.sm_khz, least_looks}},
      .figure = {"the SM clock's fall from its peak so far: the upper quartile within workers, or "
                 "the most from one worker to a later one",
                 Unit::ratio, uncapped_clock_fall},
      .bound = at_most(boost_range, Unit::ratio),
      .reason =
          "A warm card gives up to a third of its boost back. A slowdown halves the clock, or "
          "worse.",
      .cause = "the GPU throttles: check its cooling and its power supply",
      .exposure = Exposure::gpu_neighbour,
      .faults = {"flipping_clock"_fault},
      .note =
          [](const Evidence& evidence) {
            const auto [low, high] = std::ranges::minmax(evidence.samples(Conditions{}.sm_khz));
            const std::string reasons = clock_reason::describe(clock_reason::seen(evidence));
            return fmt::format("{:.0f} to {:.0f} MHz{}", low / 1e3, high / 1e3,
                               reasons.empty() ? "" : ", held down by: " + reasons);
          },
  });

  suite.add({
      .id = "clocks.steady.canary",
      .claim = "Fixed work takes a steady number of cycles to the run's end.",
      .least = {{Conditions{}.canary_cycles, least_looks}},
      .figure = {"a canary kernel's cycles: upper / lower quartile, or slowest / fastest worker "
                 "if that is more",
                 Unit::ratio,
                 [](const Evidence& evidence) {
                   return spread(evidence, Conditions{}.canary_cycles);
                 }},
      .bound = at_most(1.15, Unit::ratio),
      .reason =
          "A count of cycles does not depend on boost or the power cap, and repeats within 1%.",
      .cause = "the GPU flips between two speeds, or shares its SMs through MPS",
      .suspects = {"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"},
      .exposure = Exposure::gpu_neighbour,
      .faults = {"flipping_canary"_fault},
  });

  suite.add({
      .id = "clocks.no_slowdown",
      .claim = "The GPU reports no hardware slowdown, thermal slowdown or power brake.",
      .least = {{Conditions{}.clock_reasons, least_looks}},
      .logic = Logic::invariant,
      .figure = {"readings with a slowdown", Unit::count,
                 [](const Evidence& evidence) {
                   const auto all = clock_reason::readings(evidence);
                   if (clock_reason::readings(evidence.all_rounds()).empty()) {
                     throw NotApplicable("NVML is absent, or does not report on this GPU");
                   }
                   const std::int64_t trouble = clock_reason::trouble(evidence.record());
                   return Estimate::exact(static_cast<double>(std::ranges::count_if(
                       all, [=](std::int64_t each) { return (each & trouble) != 0; })));
                 }},
      .bound = none(),
      .reason =
          "Unlike boost and the power cap, these mean that the card is protecting itself. A "
          "hardware slowdown with no named cause and a software thermal slowdown count only if "
          "over a tenth of the readings have them, because each can be brief on a healthy card. On "
          "a laptop the "
          "second never counts.",
      .cause = "the card is too hot, or its power supply is failing",
      .faults = {"power_brake"_fault},
      .note =
          [](const Evidence& evidence) {
            return clock_reason::describe(clock_reason::seen(evidence));
          },
  });
}

}  // namespace gputime::claims
