#pragma once

#include <functional>
#include <span>

#include "library/measure/rounds.hpp"
#include "library/measure/work_runner.hpp"

/// Takes a method's samples of the GPU's time.
namespace gputime::own {

/// The works of one stage, and where their readings go.
struct StageWorks {
  std::span<const WorkRunner> runners;
  CandidateSet chosen;
  /// One for each runner. Null for those that are not chosen.
  std::vector<Measurement*> results;
  /// In a ranking: who needs more rounds, by the results so far. A lone work goes by its precision.
  std::function<CandidateSet()> undecided;

  /// The candidate that was called last, and so made a method fail.
  std::optional<std::size_t>* latest = nullptr;

  [[nodiscard]] GuestBench& guest() const { return runners.front().guest(); }
};

void take_samples(const StageWorks& works, SamplingMethod sampling);

}  // namespace gputime::own
