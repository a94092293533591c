#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

#include "record/units.hpp"
#include "trace/analysis/trace.hpp"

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

}  // namespace gputime::trace
