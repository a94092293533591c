#pragma once

#include <cstdint>

#include "gputime/timings.hpp"
#include "record/statistics.hpp"

/// Estimates the work's own time from a method's readings. All durations are in nanoseconds.
namespace gputime::own {

/// Whether the median is known to the relative `precision`, or as well as a GPU's timers allow.
[[nodiscard]] bool is_precise(const Samples& readings, double precision, double clock_step);

/// How far the later readings lie from the earlier ones. Zero unless that is beyond chance, and
/// beyond what boost clocks do to any kernel.
[[nodiscard]] double drift(const Samples& readings, double clock_step);

/// Starting and finishing a kernel costs more the more of the GPU it takes.
enum class Breadth : std::uint8_t { one_block, whole_gpu, unknown };

/// What is known of the work, apart from its readings.
struct WorkTraits {
  Breadth breadth = Breadth::unknown;
  /// Kernels, copies and memsets.
  double parts = 1;
  /// Copies and memsets, for which there is no reference.
  bool transfers = false;
  /// The host's time in one warm call.
  double launch = 0;
  double clock_step = 0;
};

/// The method's errors on the reference kernels.
struct References {
  Samples narrow;
  Samples wide;
};

[[nodiscard]] Calibrated calibrate(Method method, const Samples& readings,
                                   const References& references, const WorkTraits& work);

}  // namespace gputime::own
