#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/named.hpp"
#include "core/process_model.hpp"

/// The one comparison: of a driver's costs, of users' kernels, and of a GPU with its peers.
namespace gputime {

/// The most serious comes first.
enum class Change : std::uint8_t { slower, unclear, faster, same };

/// A change counts if it is beyond the threshold and its interval excludes zero. It is `same` if
/// the whole interval is within the threshold, or if it is within `noise`: then the caller must say
/// what it could have seen. All three are in one unit.
[[nodiscard]] Change classify(const Estimate& rise, double threshold, double noise = -1);

/// The smallest change that matters. A change must exceed both parts.
struct Threshold {
  /// Of the shorter of the two durations.
  double share = 0;
  double absolute_ns = 0;

  [[nodiscard]] double at(double shorter_ns) const {
    return std::max(share * shorter_ns, absolute_ns);
  }
};

/// One side's figures of one cost, in nanoseconds.
struct Figures {
  /// For each run, one figure for each process, with the interval that its own samples give.
  std::vector<std::vector<Estimate>> runs;
  /// How far the figures may all be off together, as by half a step of the clock.
  double resolution = 0;

  /// A figure below the resolution counts as that, so that it has a logarithm.
  [[nodiscard]] double log_of(double figure) const {
    return std::log(std::max({figure, resolution, 1e-3}));
  }
  [[nodiscard]] Samples logs() const;
};

/// How a cost moved. Changes are logarithms of NEW over OLD, and `std::expm1` gives their shares.
struct Difference {
  Estimate rise;
  double threshold = 0;
  /// The variance of the rise, in units of one process's.
  double variance = 0;
  /// The part of the interval that comes from the figures' resolution.
  double resolution = 0;
  Change verdict = Change::same;
  /// False for a verdict of `unclear` that is only about a fall.
  bool may_be_slower = false;

  /// The smallest rise that would have counted as slower.
  [[nodiscard]] double detectable() const { return std::max(threshold, rise.margin()); }
  /// The rise in percent of OLD's cost.
  [[nodiscard]] Estimate percent() const {
    return Estimate{std::expm1(rise.value), std::expm1(rise.low), std::expm1(rise.high)} * 100;
  }
};

/// How much more the processes differ than `spread` says.
[[nodiscard]] Scatter scatter_of(const Figures& before, const Figures& after, double spread);

/// The groups hold logarithms. `scale_ns` is the shorter of the two durations.
[[nodiscard]] Difference compare(const Group& before, const Group& after, const Noise& noise,
                                 const Threshold& threshold, double scale_ns,
                                 double resolution = 0);

/// Every run counts: if one of NEW is slower than the fastest of OLD, the sides are not the same.
/// Each side needs at least one figure.
[[nodiscard]] Difference compare(const Figures& before, const Figures& after, Noise noise,
                                 const Threshold& threshold, double scale_ns);

}  // namespace gputime
