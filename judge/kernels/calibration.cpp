#include "judge/kernels/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "judge/kernels/interpretation.hpp"
#include "record/method_info.hpp"

namespace gputime::own {
namespace {

/// The readings of gated events cluster in modes 160 ns apart, so the interval of their median may
/// never get narrower than this.
constexpr double finest_half_width = 100;
/// CUPTI's clock is scaled to the host's, and crystals are good to about this.
constexpr double device_rate_error = 50e-6;
/// The host wakes more slowly after a long kernel: by up to 20 µs after one of 18 ms.
constexpr double host_rate_error = 1e-3;
/// Tracing makes a launch up to this much slower, which is the bound of `overhead.launch_*`.
constexpr double traced_launch_factor = 3;
/// Less drift than this is within what boost clocks do to any kernel.
constexpr double steady_share = 0.02;

/// Just beyond the 160 to 220 ns between the modes of gated events.
constexpr double mode_width = 256;

/// The median would jump from one mode to the next, so this is the mean of the samples near it.
Estimate centre(const Samples& samples, double clock_step) {
  const Estimate middle = estimate_median(samples);
  Samples near;
  std::ranges::copy_if(samples, std::back_inserter(near), [&](double sample) {
    return std::abs(sample - middle.value) <= std::max(mode_width, clock_step);
  });
  return {near.empty() ? middle.value : summarise(near).mean, middle.low, middle.high};
}

double half_width(const Estimate& estimate) {
  return std::max(estimate.value - estimate.low, estimate.high - estimate.value);
}

struct ReferenceOffset {
  double value;
  double uncertainty;
};

ReferenceOffset offset_for(Breadth breadth, const References& references, double clock_step) {
  const Estimate narrow = centre(references.narrow, clock_step);
  if (breadth == Breadth::one_block) {
    return {narrow.value, half_width(narrow)};
  }
  // A kernel of many blocks that writes little finishes nearly as fast as one of a single block.
  const Estimate wide = centre(references.wide, clock_step);
  const double gap = std::abs(wide.value - narrow.value);
  return {breadth == Breadth::whole_gpu ? wide.value : (narrow.value + wide.value) / 2,
          gap + std::max(half_width(narrow), half_width(wide))};
}

/// How much of the host's time may be in a reading, beyond the reference kernels' share.
double host_share(Method method, double reading, const WorkTraits& work) {
  if (method == Method::events_gated) {
    return 0;
  }
  if (clock_of(method) == Clock::cupti) {
    return work.parts > 1 ? traced_launch_factor * work.launch : 0;
  }
  return work.launch + host_rate_error * reading;
}

/// How many offsets the work may cost beyond the one that is subtracted.
double further_offsets(Method method, const WorkTraits& work) {
  if (work.parts > 1) {
    // CUPTI's stamps widen every gap. Events also span a fork before the work and a join after it,
    // which cost the `burst` kernel 0.6 of an offset.
    return clock_of(method) == Clock::cupti ? work.parts : 1;
  }
  return work.transfers ? 1 : 0;
}

}  // namespace

double drift(const Samples& readings, double clock_step) {
  const auto half = readings.begin() + std::ssize(readings) / 2;
  const Estimate early = estimate_median({readings.begin(), half});
  const Estimate moved = estimate_median({half, readings.end()}) - early;
  // Eight steps of Hopper's clock exceed the 160 ns between the modes of gated events.
  return magnitude(moved).low > std::max(steady_share * early.value, 8 * clock_step) ? moved.value
                                                                                     : 0;
}

bool is_precise(const Samples& readings, double precision, double clock_step) {
  if (std::ssize(readings) < fewest_samples) {
    return false;
  }
  const Estimate middle = estimate_median(readings);
  return (middle.high - middle.low) / 2 <=
         std::max({precision * middle.value, finest_half_width, clock_step});
}

Calibrated calibrate(Method method, const Samples& readings, const References& references,
                     const WorkTraits& work) {
  const Estimate reading = centre(readings, work.clock_step);
  const ReferenceOffset offset = offset_for(work.breadth, references, work.clock_step);
  const double size = std::abs(reading.value);
  // The terms are added, not taken in quadrature: most are bounds, not independent noise. The
  // reading and the offset are each rounded to a step of the clock.
  const double uncertainty = half_width(reading) + offset.uncertainty + 2 * work.clock_step +
                             device_rate_error * size + host_share(method, size, work) +
                             further_offsets(method, work) * std::abs(offset.value) +
                             std::abs(drift(readings, work.clock_step));
  return {.time = from_ns(std::max(reading.value - offset.value, 0.0)),
          .uncertainty = from_ns(uncertainty),
          .offset = from_ns(offset.value)};
}

}  // namespace gputime::own
