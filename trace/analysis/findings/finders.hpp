#pragma once

#include <array>
#include <vector>

#include "trace/analysis/findings/losses.hpp"
#include "trace/analysis/trace_phrases.hpp"

namespace gputime::trace {

using Finder = std::vector<Finding>(const Profile& profile);

// These explain a part of the account.
Finder find_context, find_waits, find_first_launches, find_compilation, find_churn, find_allocation,
    find_copies, find_slow_launching, find_round_trips, find_host_work, find_slow_start_up,
    find_slow_calls, find_late_starts, find_autotuning, find_profiler_cost;
// These say that a table does not mean what it seems to.
Finder find_early_ranges, find_overlap, find_failed_calls;

/// To add a finding, write its function in a new file in this folder, and list it here.
inline constexpr std::array finders{
    find_context,       find_waits,        find_first_launches, find_compilation, find_churn,
    find_allocation,    find_copies,       find_slow_launching, find_round_trips, find_host_work,
    find_slow_start_up, find_slow_calls,   find_late_starts,    find_autotuning,  find_early_ranges,
    find_overlap,       find_failed_calls, find_profiler_cost};

}  // namespace gputime::trace
