#include "judge/compare/cost_change.hpp"

#include <algorithm>

namespace gputime::comparing {
namespace {

constexpr auto motions = std::to_array<Named<Motion>>({
    {Motion::slower, "slower"},
    {Motion::unclear, "unclear"},
    {Motion::faster, "faster"},
    {Motion::ok, "ok"},
});

/// Quietest first.
std::vector<Estimate> processes_of(const Runs& runs, std::size_t cost) {
  std::vector<Estimate> all;
  for (const Run* run : runs) {
    const std::vector<Estimate>& rounds = run->readings[cost].rounds;
    all.insert(all.end(), rounds.begin(), rounds.end());
  }
  std::ranges::sort(all, {}, &Estimate::value);
  return all;
}

/// From five processes on, the outer quarters are left out, so that more runs sharpen the
/// comparison and do not widen it.
Estimate across(const std::vector<Estimate>& all) {
  const std::size_t outer = (all.size() - 1) / 4;
  Estimate joint = all[outer];
  for (std::size_t index = outer; index < all.size() - outer; ++index) {
    joint.low = std::min(joint.low, all[index].low);
    joint.high = std::max(joint.high, all[index].high);
  }
  return joint;
}

/// As measured, up to the coarsest step of a healthy GPU clock.
double clock_step(const Run& run) {
  constexpr double coarsest_ns = 1024;
  for (const Result& result : run.member->results) {
    if (*result.id == "clocks.resolution.gpu" && result.measured) {
      return std::min(result.estimate.value, coarsest_ns);
    }
  }
  return coarsest_ns;
}

Motion motion_of(const Estimate& change, double floor, bool disturbed) {
  if (change.value > floor) {
    return change.low > 0 && !disturbed ? Motion::slower : Motion::unclear;
  }
  return change.value < -floor && change.high < 0 && !disturbed ? Motion::faster : Motion::ok;
}

}  // namespace

std::string_view name(Motion motion) { return row_of(motions, motion).name; }

Runs quietest(const Runs& runs) {
  Runs quiet = runs;
  std::erase_if(quiet, [](const Run* run) { return !run->member->disturbances.empty(); });
  return quiet.empty() ? runs : quiet;
}

std::vector<Drift> drifts_between(const Runs& before, const Runs& after) {
  const Runs old_runs = quietest(before);
  const Runs new_runs = quietest(after);
  const bool disturbed = !old_runs.back()->member->disturbances.empty() ||
                         !new_runs.back()->member->disturbances.empty();
  // The finer one, so that a driver cannot raise its own floors.
  const double step = std::min(clock_step(*old_runs.back()), clock_step(*new_runs.back()));

  std::vector<Drift> drifts;
  for (std::size_t index = 0; index < costs().size(); ++index) {
    const auto old_processes = processes_of(old_runs, index);
    const auto new_processes = processes_of(new_runs, index);
    if (old_processes.empty() || new_processes.empty()) {
      continue;
    }
    const Estimate from = across(old_processes);
    const Estimate to = across(new_processes);
    const Floors& floors = costs()[index].floors;
    const double floor = std::max(floors.relative * std::min(from.value, to.value),
                                  floors.absolute_ns + (floors.plus_clock_step ? step : 0));
    Motion motion = motion_of(to - from, floor, disturbed);
    // One lucky process must not speak for the half or more that are clearly slower.
    if (motion > Motion::unclear &&
        new_processes[new_processes.size() / 2].low - from.high > floor) {
      motion = Motion::unclear;
    }
    drifts.push_back({&costs()[index], from, to, floor, motion});
  }
  return drifts;
}

}  // namespace gputime::comparing
