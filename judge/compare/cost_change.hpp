#pragma once

#include <cstdint>
#include <vector>

#include "judge/compare/batch.hpp"
#include "judge/compare/costs.hpp"

namespace gputime::comparing {

/// Gravest first.
enum class Motion : std::uint8_t {
  slower,
  /// Slower by more than the floors, but within the spread, in only some processes, or on a
  /// disturbed machine.
  unclear,
  faster,
  /// It may have moved, but not by enough to count.
  ok,
};

[[nodiscard]] std::string_view name(Motion motion);

/// How one cost moved, in nanoseconds.
struct Drift {
  const Cost* cost = nullptr;
  /// The value is that of the quietest process, and the interval spans those of all. From
  /// five processes on, the outer quarters are left out.
  Estimate before;
  Estimate after;
  /// The larger of the two floors.
  double floor = 0;
  Motion motion = Motion::ok;

  [[nodiscard]] Estimate change() const { return after - before; }
};

/// The runs on a quiet machine, or all if there are none.
[[nodiscard]] Runs quietest(const Runs& runs);

/// One for each cost that both sides measured.
[[nodiscard]] std::vector<Drift> drifts_between(const Runs& before, const Runs& after);

}  // namespace gputime::comparing
