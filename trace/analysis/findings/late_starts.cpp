#include <fmt/format.h>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {

std::vector<Finding> find_late_starts(const Profile& profile) {
  auto finding =
      idle_finding(profile, "late_start", AccountPart::queued, "although work is queued");
  if (!finding) {
    return {};
  }
  // The GPU takes a microsecond or two to go from one queued kernel to the next, so a `noticeable`
  // delay has another cause. At the start of a recording, that may be earlier, untraced work.
  std::vector<TraceTime> delays;
  TraceTime reached = -forever;
  bool has_run = false;
  profile.account.each_within(
      profile.account.working, [&](const AccountEntry& entry, const TimeInterval& time) {
        has_run = (has_run && time.start == reached) || entry.part == AccountPart::computing;
        reached = time.end;
        if (has_run && entry.part == AccountPart::queued && time.length() >= noticeable) {
          delays.push_back(time.length());
        }
      });
  const TraceTime held = total_of(delays);
  finding->warning = held >= lasting && significant(held, profile);
  if (held > finding->explained / 2 || finding->warning) {
    finding->evidence = fmt::format("Work started late {}, by up to {}.", times(delays.size()),
                                    format_time(std::ranges::max(delays)));
    finding->remedy =
        "Look for what the trace cannot show: another process on this GPU, a host function in the "
        "stream, or a wait for another process's event.";
  } else {
    finding->evidence =
        "Most of it is the GPU's own pause between short kernels, or a wait for work that was "
        "launched before the recording began.";
    finding->remedy = "Fewer and longer kernels have fewer pauses.";
  }
  return {*finding};
}

}  // namespace gputime::trace
