#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {

void find_early_ranges(const Profile& profile, std::vector<Finding>& found) {
  // In a loop the host is meant to run ahead of the GPU.
  const bool loops = profile.steps && profile.steps->from_ranges;
  // Nested ranges would all repeat the same finding.
  const std::size_t limit = found.size() + (loops ? 1 : 3);
  for (const RangeSummary& range : profile.ranges.longest) {
    // A range still gives about the right time if only its last few launches are queued when it
    // ends, or if a full launch queue makes it as long as its GPU work anyway.
    const bool misleads = range.late_work > range.tables.work.total / 2 &&
                          std::chrono::abs(range.host - range.gpu_busy) > range.gpu_busy / 5;
    if (!misleads || !significant(range.late_work, profile) || found.size() == limit) {
      continue;
    }
    // Nobody times work by a library's range, or by the annotations in a profile.
    const bool is_timer =
        !loops && !profile.is_from_library(range) && !profile.process->from_pytorch;
    found.push_back(
        {.id = "range_ends_early",
         .warning = is_timer,
         .explained = range.late_work,
         .headline = fmt::format(
             "The range \"{}\" ends before its GPU work does, so it does not measure that work.",
             profile.name(range)),
         .evidence =
             fmt::format("The range was opened {} and lasted {} on the host. The GPU work launched "
                         "in it ran for {}, and {} of that time was after the range had ended.",
                         times(range.count), format_time(range.host), format_time(range.gpu_busy),
                         percent(range.late_work, range.tables.work.total)),
         .remedy = is_timer
                       ? "Use the range's GPU time, or synchronize before the range ends."
                       : "Use the range's GPU time. The host is meant to run ahead of the GPU.",
         .subject = profile.name(range)});
  }
}

}  // namespace gputime::trace
