#pragma once

#include <array>
#include <vector>

#include "trace/analysis/findings/findings.hpp"
#include "trace/analysis/trace_phrases.hpp"

namespace gputime::trace {

using Finder = std::vector<Finding>(const Profile& profile);

Finder find_context, find_waits, find_first_launches, find_churn, find_idle_gpu, find_early_ranges,
    find_profiler_cost;

/// To add a finding, write its function in a new file in this folder, and list it here.
inline constexpr std::array finders{find_context,      find_waits,    find_first_launches,
                                    find_churn,        find_idle_gpu, find_early_ranges,
                                    find_profiler_cost};

/// Less time than this is never reported: one slow call or a descheduled thread can cost as much in
/// any program.
inline constexpr TraceTime noticeable = std::chrono::microseconds{100};

/// Fixing something that takes less than a tenth of the time would hardly change the profile.
[[nodiscard]] inline bool significant(TraceTime part, TraceTime whole) {
  return part >= noticeable && part >= whole / 10;
}

// Typical costs of tracing, as measured on an H200.
inline constexpr TraceTime traced_launch_cost = std::chrono::microseconds{3};
inline constexpr TraceTime concurrent_kernel_excess{670};
inline constexpr TraceTime serial_kernel_excess{2100};

}  // namespace gputime::trace
