#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

/// A median needs three steps. A label with five or more is preferred, so that a few epochs do not
/// hide the steps within them.
constexpr std::size_t fewest_steps = 3;
constexpr std::size_t enough_steps = 5;
/// Steps of one loop vary by a few percent, and short ones by a scheduler's hiccup.
constexpr double odd_ratio = 1.5;
constexpr TraceTime odd_excess = 100us;
constexpr std::size_t most_odd_steps = 5;

/// The label's ranges on the thread that has the most of them, without those inside another.
std::vector<Range> passes_of(const Process& process, NameId label) {
  std::map<std::uint32_t, std::vector<Range>> by_thread;
  for (const Range& range : process.ranges) {
    if (range.label == label) {
      auto& passes = by_thread[range.thread];
      if (passes.empty() || passes.back().time.end <= range.time.start) {
        passes.push_back(range);
      }
    }
  }
  auto passes = std::ranges::max(std::views::values(by_thread), {}, std::ranges::size);
  // A loop may open its range once more, only to find that it has ended.
  const auto is_in_last = [&](const GpuWork& work) {
    const Call* const launch = process.call_of(work);
    return launch != nullptr && launch->time.start >= passes.back().time.start;
  };
  if (passes.size() > 1 && std::ranges::none_of(process.work, is_in_last)) {
    passes.pop_back();
  }
  return passes;
}

/// The ranges that mark the steps, or none.
std::vector<Range> step_ranges(const Profile& profile) {
  const std::size_t repeats = profile.repeats.size();
  std::vector<Range> best;
  for (const RangeSummary& summary : profile.ranges.longest) {
    const bool is_named = names_step(profile.name(summary));
    const bool holds_most = summary.tables.work.total > profile.tables.work.total / 2;
    const bool is_scheduled = profile.name(summary) == profiler_step;
    const bool is_declared = is_scheduled || (is_named && holds_most && summary.count > 1);
    if (profile.is_from_library(summary) || summary.tables.work.rows.empty() ||
        (!is_declared && (best.size() >= enough_steps || summary.count < fewest_steps))) {
      continue;
    }
    std::vector<Range> passes = passes_of(*profile.process, summary.name);
    const std::size_t count = passes.size();
    if (is_scheduled || (is_declared && count > 1)) {
      return passes;
    }
    // A range that comes more often than the launches repeat lies within a step. One that comes
    // less often and holds little of the work is a warm-up or a checkpoint.
    const bool fits = count >= enough_steps && 2 * count <= 3 * repeats &&
                      (holds_most || 3 * count >= 2 * repeats);
    if (count >= (best.empty() ? fewest_steps : enough_steps) &&
        (fits || is_named || repeats == 0)) {
      best = std::move(passes);
    }
  }
  return best;
}

/// One more than there are passes. A host that runs ahead of the GPU opens a range long before its
/// work runs, so each boundary waits for the work that was launched before it.
std::vector<TraceTime> boundaries_of(const Process& process, const std::vector<Range>& passes) {
  auto on_host = mapped(passes, [](const Range& pass) { return pass.time.start; });
  on_host.push_back(passes.back().time.end);
  std::vector<TraceTime> boundaries = on_host;
  for (const GpuWork& work : process.work) {
    const Call* const launch = process.call_of(work);
    const TraceTime unknown = work.predates_calls ? -forever : forever;
    const TraceTime launched = launch == nullptr ? unknown : launch->time.start;
    const auto next = std::ranges::upper_bound(on_host, launched);
    if (next != on_host.end()) {
      TraceTime& boundary = boundaries[next - on_host.begin()];
      boundary = std::max(boundary, work.time.end);
    }
  }
  std::inclusive_scan(boundaries.begin(), boundaries.end(), boundaries.begin(), std::ranges::max);
  return boundaries;
}

}  // namespace

std::optional<LoopSteps> steps_of(const Profile& profile) {
  const std::vector<Range> ranges = step_ranges(profile);
  const std::vector<Range>& passes = ranges.empty() ? profile.repeats : ranges;
  if (passes.empty()) {
    return std::nullopt;
  }
  const std::vector<TraceTime> boundaries = boundaries_of(*profile.process, passes);
  const auto step_at = [&](std::size_t index) {
    const TimeInterval time{boundaries[index], boundaries[index + 1]};
    return LoopStep{index + 1, passes[index].name, time, profile.account.within(time)};
  };
  // The traced time of each step, and its index. The longest comes first.
  auto lengths = mapped(std::views::iota(0UL, passes.size()), [&](std::size_t index) {
    return std::pair{step_at(index).parts.total(), index};
  });
  std::ranges::stable_sort(lengths, {}, [](const auto& each) { return -each.first; });

  const auto worst = std::ranges::find_if(lengths, [&](const auto& each) {
    return boundaries[each.second] >= profile.account.working.start;
  });
  LoopSteps steps{!ranges.empty(), passes.front().label, passes.size()};
  steps.median = step_at(lengths[lengths.size() / 2].second);
  steps.worst = step_at((worst == lengths.end() ? lengths.begin() : worst)->second);
  steps.mean = profile.account.within({boundaries.front(), boundaries.back()});
  for (TraceTime& part : steps.mean.parts) {
    part /= static_cast<double>(steps.count);
  }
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
