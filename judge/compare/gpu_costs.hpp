#pragma once

#include <span>
#include <vector>

#include "judge/compare/cost_sides.hpp"
#include "judge/compare/costs.hpp"

/// How the driver's costs moved: on each GPU, and on like GPUs together.
namespace gputime::comparing {

/// No kernel's data is larger, so with this much room all have their full size.
inline constexpr std::int64_t ample_bytes = std::int64_t{1} << 30U;

struct GpuCost : CostChange {
  const Cost* cost = nullptr;
  const Sensitivity* known = nullptr;
  /// How many readings of one GPU share the error rate.
  double tests = 1;
};

/// For each pair, one change for each cost that both sides measured. The GPUs are of one model, so
/// each shows how noisy the others are. All `gpu_count` GPUs of the comparison share the error
/// rate.
[[nodiscard]] std::vector<std::vector<GpuCost>> compare_costs(std::span<const RunPair> like_gpus,
                                                              const Policy& policy,
                                                              std::size_t gpu_count);

struct PooledCost {
  const Cost* cost = nullptr;
  std::size_t gpus = 0;
  /// Its verdict is never `unclear`: a doubt is reported for the GPU that has it.
  Difference difference;
  /// It rose on nearly all GPUs, so the cause is the driver and not some hosts.
  bool is_shared = false;

  /// Whether the GPU rose too, or may have.
  [[nodiscard]] bool includes(const GpuCost& own) const {
    return own.difference.may_be_slower || own.difference.rise.high >= difference.rise.value;
  }
  /// Whether the GPU rose by clearly more than the others, and by more than twice as much.
  [[nodiscard]] bool is_exceeded_by(const GpuCost& own) const {
    return own.difference.rise.value - difference.rise.value >
           std::max(own.difference.detectable(), difference.rise.value);
  }
};

/// The changes are of one cost, on at least two GPUs in `hosts` hosts.
[[nodiscard]] PooledCost pool(const std::vector<const GpuCost*>& changes, std::size_t hosts);

}  // namespace gputime::comparing
