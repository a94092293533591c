#include "trace/analysis/account/steps.hpp"

#include <map>
#include <numeric>

#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

/// A median needs three steps. A label with five or more is preferred, so that a few epochs do not
/// hide the steps within them.
constexpr std::size_t fewest_steps = 3;
constexpr std::size_t enough_steps = 5;
/// Steps of one loop vary by a few percent, and short ones by a scheduler's hiccup.
constexpr double odd_ratio = 1.5;
constexpr TraceTime odd_excess = std::chrono::microseconds{100};
constexpr std::size_t most_odd_steps = 5;

/// The label's ranges on the thread that has the most of them, without those inside another.
std::vector<const Range*> passes_of(const Process& process, NameId label) {
  std::map<std::uint32_t, std::vector<const Range*>> by_thread;
  for (const Range& range : process.ranges) {
    if (range.label == label) {
      auto& passes = by_thread[range.thread];
      if (passes.empty() || passes.back()->time.end <= range.time.start) {
        passes.push_back(&range);
      }
    }
  }
  return std::ranges::max_element(by_thread, {},
                                  [](const auto& each) { return each.second.size(); })
      ->second;
}

std::vector<const Range*> passes_of_main_loop(const Profile& profile) {
  std::vector<const Range*> fallback;
  for (const RangeSummary& summary : profile.ranges.longest) {
    if (summary.is_operator || summary.count < fewest_steps || summary.tables.work.rows.empty()) {
      continue;
    }
    std::vector<const Range*> passes = passes_of(*profile.process, summary.name);
    if (passes.size() >= enough_steps) {
      return passes;
    }
    if (fallback.empty() && passes.size() >= fewest_steps) {
      fallback = std::move(passes);
    }
  }
  return fallback;
}

/// One more than there are passes. A host that runs ahead of the GPU opens a range long before its
/// work runs, so each boundary waits for the work that was launched before it.
std::vector<TraceTime> boundaries_of(const Process& process,
                                     const std::vector<const Range*>& passes) {
  std::vector<TraceTime> on_host(passes.size() + 1, passes.back()->time.end);
  std::ranges::transform(passes, on_host.begin(),
                         [](const Range* pass) { return pass->time.start; });
  std::vector<TraceTime> boundaries = on_host;
  for (const GpuWork& work : process.work) {
    if (const Call* const launch = process.call_of(work)) {
      const auto next = static_cast<std::size_t>(
          std::ranges::upper_bound(on_host, launch->time.start) - on_host.begin());
      if (next < boundaries.size()) {
        boundaries[next] = std::max(boundaries[next], work.time.end);
      }
    }
  }
  std::inclusive_scan(boundaries.begin(), boundaries.end(), boundaries.begin(), std::ranges::max);
  return boundaries;
}

}  // namespace

AccountPart LoopSteps::grown_part(const LoopStep& step) const {
  PartTimes growth;
  std::ranges::transform(step.parts.parts, median.parts.parts, growth.parts.begin(), std::minus{});
  return growth.greatest();
}

std::optional<LoopSteps> steps_of(const Profile& profile) {
  const std::vector<const Range*> passes = passes_of_main_loop(profile);
  if (passes.empty()) {
    return std::nullopt;
  }
  const std::vector<TraceTime> boundaries = boundaries_of(*profile.process, passes);
  const auto step_at = [&](std::size_t index) {
    const TimeInterval time{boundaries[index], boundaries[index + 1]};
    return LoopStep{index + 1, passes[index], time, profile.account.within(time)};
  };
  // The traced time of each step, and its index. The longest comes first.
  std::vector<std::pair<TraceTime, std::size_t>> lengths;
  lengths.reserve(passes.size());
  for (std::size_t index = 0; index < passes.size(); ++index) {
    lengths.emplace_back(step_at(index).parts.total(), index);
  }
  std::ranges::stable_sort(lengths, {}, [](const auto& each) { return -each.first; });

  const auto worst = std::ranges::find_if(lengths, [&](const auto& each) {
    return boundaries[each.second] >= profile.account.working.start;
  });
  LoopSteps steps{.label = passes.front()->label,
                  .count = passes.size(),
                  .median = step_at(lengths[lengths.size() / 2].second),
                  .worst = step_at((worst == lengths.end() ? lengths.begin() : worst)->second)};
  const TraceTime usual = steps.median.parts.total();
  for (const auto& [length, index] : lengths) {
    if (length > std::max(odd_ratio * usual, usual + odd_excess) &&
        steps.odd_count++ < most_odd_steps) {
      steps.odd.push_back(step_at(index));
    }
  }
  return steps;
}

}  // namespace gputime::trace
