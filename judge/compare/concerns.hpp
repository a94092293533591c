#pragma once

#include "judge/compare/run_comparison.hpp"

/// All that keeps a GPU from passing a comparison.
namespace gputime::comparing {

/// OLD's runs without those under an injected fault, unless it has no others.
[[nodiscard]] Runs baseline_of(Runs before);

/// Leaves out what is stale, disturbed, of another driver than its side, or no true baseline. Adds
/// a concern where that matters.
[[nodiscard]] RunPair usable_runs(GpuComparison& gpu);

/// Adds the other concerns, once the verdicts and the costs are compared, and sets each GPU's code.
void raise_concerns(Comparison& comparison, const Policy& policy);

}  // namespace gputime::comparing
