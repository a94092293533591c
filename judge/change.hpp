#pragma once

#include <array>
#include <cstdint>

#include "core/named.hpp"
#include "core/statistics.hpp"

/// The one definition of "slower": for a driver's costs, a user's kernels, and a GPU among its
/// peers. Durations are in nanoseconds.
namespace gputime {

/// The most serious comes first.
enum class Change : std::uint8_t {
  slower,
  /// Slower by more than the threshold, but that could be noise.
  unclear,
  faster,
  /// The duration may have changed, but by less than the threshold.
  ok,
};

inline constexpr auto change_names = std::to_array<Named<Change>>({
    {Change::slower, "slower"},
    {Change::unclear, "unclear"},
    {Change::faster, "faster"},
    {Change::ok, "ok"},
});

[[nodiscard]] constexpr std::string_view name(Change change) {
  return row_of(change_names, change).name;
}

/// The smallest change that matters. A change must exceed both the share and the absolute part.
struct Threshold {
  /// A fraction of the shorter of the two durations.
  double share = 0;
  double absolute = 0;
  /// A rise below this whose interval includes zero is `ok`, not `unclear`.
  double noise = 0;

  [[nodiscard]] double between(const Estimate& before, const Estimate& after) const;
};

/// A change counts if it exceeds the threshold and its interval excludes zero.
[[nodiscard]] Change classify_change(const Estimate& before, const Estimate& after,
                                     const Threshold& threshold);

}  // namespace gputime
