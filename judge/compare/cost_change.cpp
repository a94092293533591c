#include "judge/compare/cost_change.hpp"

#include <algorithm>

namespace gputime::comparing {
namespace {

/// The cost's estimate from each process, with the fastest first.
std::vector<Estimate> processes_of(const Runs& runs, std::size_t cost) {
  std::vector<Estimate> all;
  for (const ComparedRun* run : runs) {
    const std::vector<Estimate>& rounds = run->readings[cost].rounds;
    all.insert(all.end(), rounds.begin(), rounds.end());
  }
  std::ranges::sort(all, {}, &Estimate::value);
  return all;
}

/// With five or more processes, the fastest and the slowest quarter are dropped, so that adding
/// runs does not keep widening the interval.
Estimate across(const std::vector<Estimate>& all) {
  const std::size_t outer = (all.size() - 1) / 4;
  Estimate joint = all[outer];
  for (std::size_t index = outer; index < all.size() - outer; ++index) {
    joint.low = std::min(joint.low, all[index].low);
    joint.high = std::max(joint.high, all[index].high);
  }
  return joint;
}

}  // namespace

Runs quietest(const Runs& runs) {
  Runs quiet = runs;
  std::erase_if(quiet, [](const ComparedRun* run) { return !run->judged->disturbances.empty(); });
  return quiet.empty() ? runs : quiet;
}

std::vector<CostChange> cost_changes_between(const Runs& before, const Runs& after) {
  const Runs old_runs = quietest(before);
  const Runs new_runs = quietest(after);
  const bool disturbed = !old_runs.back()->judged->disturbances.empty() ||
                         !new_runs.back()->judged->disturbances.empty();
  // The finer step is taken, so that a driver cannot raise its own thresholds.
  const double step = std::min(old_runs.back()->gpu_clock_step, new_runs.back()->gpu_clock_step);

  std::vector<CostChange> cost_changes;
  for (std::size_t index = 0; index < costs().size(); ++index) {
    const auto old_processes = processes_of(old_runs, index);
    const auto new_processes = processes_of(new_runs, index);
    if (old_processes.empty() || new_processes.empty()) {
      continue;
    }
    const Estimate from = across(old_processes);
    const Estimate to = across(new_processes);
    CostThreshold threshold = costs()[index].threshold;
    threshold.absolute += threshold.plus_clock_step ? step : 0;
    const double least = threshold.between(from, to);
    Change result = classify_change(from, to, threshold);
    if (disturbed) {
      result = result <= Change::unclear ? Change::unclear : Change::ok;
    }
    // One fast process must not hide that half or more of them are clearly slower.
    if (result > Change::unclear &&
        new_processes[new_processes.size() / 2].low - from.high > least) {
      result = Change::unclear;
    }
    cost_changes.push_back({&costs()[index], from, to, least, result});
  }
  return cost_changes;
}

}  // namespace gputime::comparing
