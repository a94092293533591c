#pragma once

#include <ostream>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// Writes Chrome trace JSON, which Perfetto opens. It has a track for each thread and each stream,
/// and an arrow from each call to its work.
void write_timeline(const Trace& trace, std::ostream& out);

}  // namespace gputime::trace
