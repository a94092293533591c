#include "record/clock_properties.hpp"

#include <algorithm>
#include <limits>

namespace gputime {

double clock_step(const Evidence& evidence, Clock clock) {
  // Scaling to another clock, or to float milliseconds, scatters equal readings by this much.
  constexpr double rounding_ns = 4;
  Samples readings = evidence.samples(experiment::ClockReadings{clock}.reading);
  double step = std::numeric_limits<double>::infinity();
  if (clock == Clock::host || clock == Clock::gpu) {
    // These are read in a loop, so their readings are steps already.
    std::erase(readings, 0);
    return readings.empty() ? step : std::ranges::min(readings);
  }
  readings.push_back(0);
  std::ranges::sort(readings);
  for (std::size_t index = 1; index < readings.size(); ++index) {
    if (const double gap = readings[index] - readings[index - 1]; gap > rounding_ns) {
      step = std::min(step, gap);
    }
  }
  return step;
}

Estimate rate_error(const Evidence& evidence, Clock clock) {
  const experiment::ClockRate rate{clock};
  const Samples speeds =
      ratios(evidence.samples(rate.elapsed), evidence.samples(rate.host_elapsed));
  return estimate_median(speeds) - Estimate::exact(1);
}

}  // namespace gputime
