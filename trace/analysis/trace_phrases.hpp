#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

#include "core/units.hpp"
#include "trace/analysis/account/breakdown.hpp"
#include "trace/analysis/tables.hpp"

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
/// Such as: in the range "load", after cudaStreamSynchronize and before cudaMemcpyAsync
[[nodiscard]] std::string place_of(const Profile& profile, const LullSite& site);

}  // namespace gputime::trace
