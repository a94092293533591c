#pragma once

#include <span>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// Sorts the records as `Process` describes, removes the calls that ran inside another call, and
/// links GPU work to the call that launched it. `invalid_work` holds the correlation ids of the
/// work whose records were invalid.
void link(Process& process, std::span<const std::uint32_t> invalid_work);

}  // namespace gputime::trace
