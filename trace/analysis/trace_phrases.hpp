#pragma once

#include <fmt/ranges.h>

#include "core/units.hpp"
#include "trace/analysis/profile.hpp"

/// Writes a time as all reports do.
template <>
struct fmt::formatter<gputime::trace::TraceTime> : formatter<std::string> {
  auto format(gputime::trace::TraceTime time, format_context& context) const {
    return formatter<std::string>::format(gputime::format_duration(time.count()), context);
  }
};

namespace gputime::trace {

[[nodiscard]] inline std::string format_time(TraceTime time) { return fmt::format("{}", time); }
[[nodiscard]] std::string percent(TraceTime part, TraceTime whole);
/// Such as "once" or "3 times".
[[nodiscard]] std::string times(std::uint64_t count);
/// Enough of a kernel's name for a sentence. The tables have the rest.
[[nodiscard]] std::string brief(const std::string& name);
/// Empty if the kind is not known.
[[nodiscard]] constexpr std::string_view memory_name(CopyMemory memory) {
  return memory == CopyMemory::none_or_unknown ? "" : name(memory);
}
[[nodiscard]] std::string format_bytes(double bytes);
[[nodiscard]] std::string format_rate(const CopyRow& copies);
/// Such as "420 ms (12.0% of the traced time)".
[[nodiscard]] std::string time_and_share_of_whole(const Profile& profile, TraceTime time);
/// A time within the main work, such as "420 ms (35.0% of the time after start-up)".
[[nodiscard]] std::string time_and_share(const Profile& profile, TraceTime time);
/// Such as: in the range "load", after cudaStreamSynchronize and before cudaMemcpyAsync
[[nodiscard]] std::string place_of(const Profile& profile, const Site& site);
/// Such as "The GPU lost 300 ms at 60 calls of cudaFree; 120 ms at 60 calls of cudaMalloc."
[[nodiscard]] std::string losses_by_function(const Profile& profile, AccountPart part);
/// A space and a sentence on the largest of the part's `idle_by_code`, if there are any.
[[nodiscard]] std::string code_of(const Profile& profile, AccountPart part);
/// How to find out what the host runs.
[[nodiscard]] std::string_view how_to_see(const Profile& profile);

}  // namespace gputime::trace
