#pragma once

#include <vector>

#include "judge/verdict.hpp"

/// Decisions during a run, from what it has measured so far.
namespace gputime {

/// Whether another process keeps the GPU so busy that measuring on would prove little.
[[nodiscard]] bool gpu_is_busy(const Record& so_far);

/// What further rounds must measure for the required checks that are still undecided. Nothing on a
/// disturbed machine, where more samples would not help.
[[nodiscard]] std::vector<Experiment> undecided_experiments(const Judgement& so_far);

}  // namespace gputime
