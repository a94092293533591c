#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trace/analysis/account/breakdown.hpp"
#include "trace/analysis/findings/findings.hpp"

/// When a part of the account is large enough for a finding.
namespace gputime::trace {

/// Less time than this is never reported: one slow call can cost as much in any program.
inline constexpr TraceTime noticeable = std::chrono::microseconds{100};
/// Less idle time than this is only a note, because a descheduled thread can cause as much.
inline constexpr TraceTime lasting = std::chrono::milliseconds{5};

/// Fixing something that takes less than a tenth of the time would hardly change the profile.
[[nodiscard]] inline bool significant(TraceTime part, TraceTime whole) {
  return part >= noticeable && part >= whole / 10;
}
/// The same, against the time of the program's main work.
[[nodiscard]] inline bool significant(TraceTime part, const Profile& profile) {
  return significant(part, profile.account.steady.total());
}

/// Whether the part is significant, or is the largest of many small losses that add up.
[[nodiscard]] bool is_large(const Profile& profile, AccountPart part);
/// Whether the part is large in the main work, or dwarfs the main work before that begins.
[[nodiscard]] bool is_large_or_dwarfs_work(const Profile& profile, AccountPart part);

/// A finding that the GPU is idle for the part's time, if the part is large. `why` ends its
/// headline.
[[nodiscard]] std::optional<Finding> idle_finding(const Profile& profile, std::string_view id,
                                                  AccountPart part, std::string_view why);
/// A finding with no text yet, for a large part that also counts outside the main work.
[[nodiscard]] std::optional<Finding> whole_finding_of(const Profile& profile, std::string_view id,
                                                      AccountPart part);

/// Such as "420 ms (12.0% of the traced time)".
[[nodiscard]] std::string time_and_share_of_whole(const Profile& profile, TraceTime time);
/// A time within the main work, such as "420 ms (35.0% of the time after start-up)".
[[nodiscard]] std::string time_and_share(const Profile& profile, TraceTime time);
/// Such as "300 ms at 60 calls of cudaFree; 120 ms at 60 calls of cudaMalloc".
[[nodiscard]] std::string itemised(const Profile& profile,
                                   const std::vector<FunctionShare>& shares);

}  // namespace gputime::trace
