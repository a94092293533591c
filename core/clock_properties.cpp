#include "core/clock_properties.hpp"

#include <algorithm>
#include <limits>

namespace gputime {

namespace {

/// For a clock that is read in a loop, whose readings are steps already.
double smallest_step(Samples steps) {
  std::erase(steps, 0);
  return steps.empty() ? std::numeric_limits<double>::infinity() : std::ranges::min(steps);
}

/// The step of a coarse clock whose readings scatter around its steps, from sorted readings. Zero
/// unless nine in ten lie in narrow clusters.
double distance_of_clusters(const Samples& sorted) {
  // The sweep's durations come in groups that are 300 ns wide, so a fine clock has no such
  // clusters.
  constexpr double widest_ns = 200;
  Samples centres;
  std::ptrdiff_t clustered = 0;
  for (auto first = sorted.begin(); first != sorted.end();) {
    auto end = std::adjacent_find(first, sorted.end(),
                                  [](double one, double next) { return next - one > widest_ns; });
    end += end == sorted.end() ? 0 : 1;
    if (*std::prev(end) - *first <= widest_ns) {
      centres.push_back(median({first, end}));
      clustered += end - first;
    }
    first = end;
  }
  if (10 * clustered < 9 * std::ssize(sorted) || std::ssize(centres) < fewest_samples) {
    return 0;
  }
  // Some steps have no reading.
  return quantile(
      differences({centres.begin() + 1, centres.end()}, {centres.begin(), centres.end() - 1}),
      0.25);
}

double measure_step(const Evidence& evidence, Clock clock) {
  // Scaling to another clock, or to float milliseconds, scatters equal readings by this much.
  constexpr double rounding_ns = 4;
  Samples readings = evidence.samples(experiment::ClockReadings{clock}.reading);
  if (clock == Clock::host || clock == Clock::gpu) {
    return smallest_step(readings);
  }
  double step = std::numeric_limits<double>::infinity();
  readings.push_back(0);
  std::ranges::sort(readings);
  for (std::size_t index = 1; index < readings.size(); ++index) {
    if (const double gap = readings[index] - readings[index - 1]; gap > rounding_ns) {
      step = std::min(step, gap);
    }
  }
  return std::max(step, distance_of_clusters(readings));
}

}  // namespace

double witness_step(const Evidence& evidence, Clock timing) {
  const Series traced = experiment::ClockReadings{Clock::cupti}.traced_step;
  return timing == Clock::cupti && evidence.has(traced)
             ? evidence.remembered("traced step",
                                   [&] { return smallest_step(evidence.samples(traced)); })
             : clock_step(evidence, Clock::gpu);
}

double clock_step(const Evidence& evidence, Clock clock) {
  return evidence.remembered("step of clock " + std::to_string(static_cast<int>(clock)),
                             [&] { return measure_step(evidence, clock); });
}

Estimate rate_error(const Evidence& evidence, Clock clock) {
  const experiment::ClockRate rate{clock};
  const Samples speeds =
      ratios(evidence.samples(rate.elapsed), evidence.samples(rate.host_elapsed));
  return estimate_median(speeds) - Estimate::exact(1);
}

}  // namespace gputime
