#pragma once

#include "judge/compare/run_comparison.hpp"

namespace gputime::comparing {

[[nodiscard]] std::vector<SetupChange> setup_changes(const std::vector<const Record*>& before,
                                                     const std::vector<const Record*>& after);

/// Fills in `verdicts` and `still_failing`.
void compare_verdicts(GpuComparison& gpu);

}  // namespace gputime::comparing
