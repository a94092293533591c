#pragma once

#include "reports/document/plain_report.hpp"
#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// The account, the findings and the tables of a trace.
[[nodiscard]] PlainReport trace_report(const Trace& trace);

}  // namespace gputime::trace
