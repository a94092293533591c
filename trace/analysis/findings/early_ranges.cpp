#include <fmt/format.h>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// A range still gives about the right time if only its last few launches are queued when it ends,
/// or if a full launch queue makes it as long as its GPU work anyway.
bool misleads(const RangeSummary& range) {
  return range.late_work > range.tables.work.total / 2 &&
         std::chrono::abs(range.host - range.gpu_busy) > range.gpu_busy / 5;
}

/// XLA, CUB, Thrust and NCCL open ranges around their own launches, and nobody times work by those.
bool is_from_library(const Profile& profile, const RangeSummary& range) {
  constexpr std::array domains{"TSL:", "CCCL:", "NCCL:"};
  return range.is_operator || std::ranges::any_of(domains, [&](const char* domain) {
           return profile.name(range).starts_with(domain);
         });
}

}  // namespace

std::vector<Finding> find_early_ranges(const Profile& profile) {
  std::vector<Finding> found;
  for (const RangeSummary& range : profile.ranges.longest) {
    if (!significant(range.late_work, profile) || !misleads(range)) {
      continue;
    }
    found.push_back(
        {.id = "range_ends_early",
         // In a loop the host is meant to run ahead of the GPU.
         .warning = !profile.steps && !is_from_library(profile, range),
         .explained = range.late_work,
         .headline = fmt::format(
             "The range \"{}\" ends before its GPU work does, so it does not measure that work.",
             profile.name(range)),
         .evidence = fmt::format(
             "The range was opened {} and lasted {} on the host. The GPU work launched in it ran "
             "for {}, and {} of that time was after the range had ended.",
             times(range.count), format_time(range.host), format_time(range.gpu_busy),
             percent(range.late_work, range.tables.work.total)),
         .remedy = profile.steps
                       ? "None: in a loop, the host should run ahead of the GPU. Use the range's "
                         "GPU time, and not its time on the host."
                       : "Use the times of the GPU activities in the range's table, or synchronize "
                         "before the range ends.",
         .subject = std::string{profile.name(range)}});
  }
  // Nested ranges would all repeat the same finding.
  const std::size_t most_findings = profile.steps ? 1 : 3;
  std::ranges::stable_sort(found, std::greater{}, &Finding::explained);
  found.resize(std::min(found.size(), most_findings));
  return found;
}

}  // namespace gputime::trace
