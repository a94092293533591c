#include <fmt/format.h>

#include <algorithm>

#include "record/clock_reasons.hpp"
#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

Samples seen(const Evidence& evidence, const char* key) {
  return evidence.samples(experiment::conditions(), key);
}

constexpr double boost_range = 1.5;

/// The upper over the lower quartile, so that a few looks before the GPU is warm do not count. Most
/// looks fall in one short stretch, so the medians of the run's stretches are compared too.
Estimate spread(const Evidence& evidence, const char* key) {
  constexpr std::size_t fewest_looks = 5;
  const Samples all = seen(evidence, key);
  Samples medians{median(all)};
  for (const Measurement* stretch : evidence.attempts(experiment::conditions())) {
    if (const Samples looks = samples_of(*stretch, key); looks.size() >= fewest_looks) {
      medians.push_back(median(looks));
    }
  }
  const Estimate within = estimate_quantile(all, 0.75) / estimate_quantile(all, 0.25);
  const Estimate between =
      Estimate::exact(largest(medians)) / Estimate::exact(std::ranges::min(medians));
  return {std::max(within.value, between.value), std::max(within.low, between.value),
          std::max(within.high, between.value)};
}

Check steady_clock() {
  return {
      .id = "clocks.steady.sm_clock",
      .claim = "Once warm, the SM clock is steady to the run's end.",
      .needs = {experiment::conditions()},
      .figure = {"the SM clock's upper / lower quartile, or its fastest / slowest stretch if that "
                 "is more",
                 Unit::ratio,
                 [](const Evidence& evidence) {
                   const Estimate figure = spread(evidence, "sm_khz");
                   if (figure.high > boost_range &&
                       (clock_reason::seen(evidence) &
                        (clock_reason::power_cap | clock_reason::slowdown)) ==
                           clock_reason::power_cap) {
                     throw NotApplicable("the power cap moves the SM clock by " +
                                         format_quantity(figure.value, Unit::ratio));
                   }
                   return figure;
                 }},
      .bound = at_most(boost_range, Unit::ratio),
      .reason = "Ordinary boost moves the clock by up to a third. A slowdown halves it, or worse.",
      .cause = "the GPU throttles: check its cooling and its power supply",
      .exposure = Exposure::gpu_neighbour,
      .faults = {Fault::flipping_clock},
      .note =
          [](const Evidence& evidence) {
            const auto [low, high] = std::ranges::minmax(seen(evidence, "sm_khz"));
            const std::string reasons = clock_reason::describe(clock_reason::seen(evidence));
            return fmt::format("{:.0f} to {:.0f} MHz{}", low / 1e3, high / 1e3,
                               reasons.empty() ? "" : ", held down by: " + reasons);
          },
  };
}

Check steady_canary() {
  return {
      .id = "clocks.steady.canary",
      .claim = "Fixed work takes a steady number of cycles to the run's end.",
      .needs = {experiment::conditions()},
      .figure = {"a canary kernel's cycles: upper / lower quartile, or slowest / fastest stretch "
                 "if that is more",
                 Unit::ratio,
                 [](const Evidence& evidence) { return spread(evidence, "canary_cycles"); }},
      .bound = at_most(1.15, Unit::ratio),
      .reason =
          "Counting in cycles takes boost and the power cap out, and the rest repeats within 1%.",
      .cause = "the GPU flips between two speeds, or shares its SMs through MPS",
      .suspects = {"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"},
      .exposure = Exposure::gpu_neighbour,
      .faults = {Fault::flipping_canary},
  };
}

Check no_slowdown() {
  return {
      .id = "clocks.no_slowdown",
      .claim = "The GPU reports no hardware slowdown, thermal slowdown or power brake.",
      .needs = {experiment::conditions()},
      .logic = Logic::invariant,
      .figure = {"readings with a slowdown", Unit::count,
                 [](const Evidence& evidence) {
                   const auto all = clock_reason::at_each_look(evidence);
                   if (all.empty()) {
                     throw NotApplicable("NVML is absent, or does not report on this GPU");
                   }
                   return Estimate::exact(
                       static_cast<double>(std::ranges::count_if(all, [](std::int64_t each) {
                         return (each & clock_reason::slowdown) != 0;
                       })));
                 }},
      .bound = none(),
      .reason = "Unlike boost and the power cap, these mean that the card is protecting itself.",
      .cause = "the card is too hot, or its power supply is failing",
      .exposure = Exposure::nothing,
      .faults = {Fault::power_brake},
      .note =
          [](const Evidence& evidence) {
            return clock_reason::describe(clock_reason::seen(evidence));
          },
  };
}

}  // namespace

void steadiness(std::vector<Check>& checks) {
  checks.insert(checks.end(), {steady_clock(), steady_canary(), no_slowdown()});
}

}  // namespace gputime::claims
