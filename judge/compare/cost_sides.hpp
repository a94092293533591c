#pragma once

#include <vector>

#include "judge/compare/compared_runs.hpp"
#include "judge/compare/cost_change.hpp"

/// One GPU's figures in OLD and NEW, and the noise that they show.
namespace gputime::comparing {

/// The runs of one GPU that serve for its costs. Neither side is empty.
struct RunPair {
  Runs before;
  Runs after;
};

/// One of `cost_readings()` on both sides of a GPU.
struct Sides {
  Sides(const RunPair& runs, std::size_t index);

  [[nodiscard]] bool are_measured() const {
    return !before.time.runs.empty() && !after.time.runs.empty();
  }

  CostSide before;
  CostSide after;
  bool cpus_differ = false;
  const Sensitivity* known = nullptr;
};

/// What all of a GPU's readings together show of its noise.
struct SeenNoise {
  /// One for each reading.
  std::vector<Scatter> scatters;
  /// How far the host's other tenants may have moved the long calls. They cannot do that without
  /// moving the short calls too, and a slower kernel module can.
  double shared_drift = 0;
  bool has_table = false;
};

[[nodiscard]] SeenNoise noise_in(const RunPair& runs);

}  // namespace gputime::comparing
