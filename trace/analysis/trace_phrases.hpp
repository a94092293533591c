#pragma once

#include <fmt/format.h>

#include "core/units.hpp"
#include "trace/analysis/profile.hpp"

namespace gputime::trace {

[[nodiscard]] inline std::string format_time(TraceTime time) {
  return format_duration(time.count());
}

[[nodiscard]] inline std::string percent(TraceTime part, TraceTime whole) {
  return fmt::format("{:.1f}%", whole > TraceTime{} ? 100 * std::min(part / whole, 1.0) : 0);
}

[[nodiscard]] inline std::string times(std::uint64_t count) {
  if (count == 1 || count == 2) {
    return count == 1 ? "once" : "twice";
  }
  return std::to_string(count) + " times";
}

/// Empty if the kind is not known.
[[nodiscard]] constexpr std::string_view memory_name(CopyMemory memory) {
  constexpr std::array names{"", "pageable", "pinned"};
  return names.at(static_cast<std::size_t>(memory));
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
/// A space and a sentence on the largest of `idle_by_code`'s sites, if there are any.
[[nodiscard]] std::string code_of(const Profile& profile, const std::vector<Site>& sites);
[[nodiscard]] std::string_view how_to_see_host_work(const Profile& profile);

}  // namespace gputime::trace
