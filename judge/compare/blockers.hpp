#pragma once

#include "judge/compare/comparison.hpp"

/// All that keeps one GPU from passing a comparison.
namespace gputime::comparing {

/// The runs whose costs may be compared. What was left out, and matters, is in `blockers`.
struct UsableRuns {
  Runs before;
  Runs after;
  std::vector<Blocker> blockers;
};

/// OLD's runs without those under an injected fault, unless it has no others.
[[nodiscard]] Runs baseline_of(Runs before);

/// Leaves out what is stale, of another driver than its side, or no true baseline.
[[nodiscard]] UsableRuns usable_runs(const GpuComparison& gpu);

/// From the GPU's pairing, verdicts and costs.
[[nodiscard]] std::vector<Blocker> blockers_of(const GpuComparison& gpu, const Policy& policy);

/// While other GPUs changed their driver, one that has either driver on both sides was not tested.
void block_unchanged_drivers(std::vector<GpuComparison>& gpus);

/// Blocks the GPUs that are only in NEW if OLD should have had them, and tells the GPUs that have
/// gone from a host from those that were only not run.
void block_unpaired(Comparison& comparison);

/// For a cost that rose on this GPU, or on it and its like together.
[[nodiscard]] Blocker blocker_of(const CostChange& change, const PooledChange* pooled = nullptr);

}  // namespace gputime::comparing
