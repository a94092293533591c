#pragma once

#include <cstdint>
#include <vector>

#include "judge/compare/compared_runs.hpp"
#include "judge/compare/costs.hpp"

namespace gputime::comparing {

/// How one cost moved, in nanoseconds.
struct CostChange {
  const Cost* cost = nullptr;
  /// The value is from the fastest process, and the interval covers the intervals of all processes.
  /// With five or more processes, the fastest and the slowest quarter are dropped first.
  Estimate before;
  Estimate after;
  double threshold = 0;
  /// Also `unclear` if only some processes were slower, or a machine was disturbed.
  Change result = Change::ok;

  [[nodiscard]] Estimate change() const { return after - before; }
};

/// The runs on a quiet machine, or all if there are none.
[[nodiscard]] Runs quietest(const Runs& runs);

/// One for each cost that both sides measured.
[[nodiscard]] std::vector<CostChange> cost_changes_between(const Runs& before, const Runs& after);

}  // namespace gputime::comparing
