#pragma once

#include "reports/document/plain_report.hpp"
#include "trace/analysis/trace_totals.hpp"

namespace gputime::trace {

/// Which parts of the account and which kernels moved between two traces. One trace on each side
/// cannot tell a change from noise, so no change fails.
[[nodiscard]] PlainReport comparison_report(const TraceTotals& before, const TraceTotals& after);

}  // namespace gputime::trace
