#pragma once

#include <array>
#include <optional>

#include "core/evidence.hpp"

/// The one definition of a timer's error: its reading minus the witness of the same execution, on
/// the reference kernels. Durations are in nanoseconds.
namespace gputime {

/// Short one-thread kernels, a long one after which the host wakes slowly, and a whole-GPU kernel.
inline constexpr std::array reference_kernels{kernel_named("spin_1us"), kernel_named("spin_10us"),
                                              kernel_named("spin_100us"), kernel_named("spin_1ms"),
                                              kernel_named("fill_direct")};

struct Offset {
  /// The median error on the spins of up to 100 µs.
  double typical = 0;
  /// Of the kernels' median errors, the farthest from zero.
  double worst = 0;
  /// 95% of the errors are within this distance of their kernel's median error.
  double spread = 0;
};

struct TimerError {
  Offset offset;
  /// The relative rate error against the host's raw clock. Positive if the timer runs fast.
  double rate = 0;
  double resolution = 0;

  /// By how much a raw reading of a kernel of this duration may be wrong.
  [[nodiscard]] double bound_at(double duration) const;
  /// The shortest kernel whose `bound_at` is within that share of it. Infinite if there is none.
  [[nodiscard]] double shortest_within(double share) const;
};

// Both give nothing if the record lacks samples. The checks that need them report why.
[[nodiscard]] std::optional<Offset> offset_of(const Evidence& evidence, Method method);
[[nodiscard]] std::optional<TimerError> error_of(const Evidence& evidence, Method method);

/// Whether the median error on a reference kernel is further below zero than the clocks' resolution
/// and rate can explain. Uses whichever of those kernels the record has.
[[nodiscard]] bool reads_short(const Evidence& evidence, Method method);

}  // namespace gputime
