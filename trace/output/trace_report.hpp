#pragma once

#include <filesystem>
#include <ostream>

#include "reports/document/plain_report.hpp"
#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// The account, the findings and the tables of a trace.
[[nodiscard]] PlainReport trace_report(const Trace& trace);

/// Writes Chrome trace JSON, which Perfetto opens. It has a track for each thread and each stream,
/// and an arrow from each call to its work.
void write_timeline(const Trace& trace, std::ostream& out);

/// Which parts of the account and which kernels moved between two traces. One trace on each side
/// cannot tell a change from noise, so no change fails.
[[nodiscard]] PlainReport comparison_report(const std::filesystem::path& old_file,
                                            const std::filesystem::path& new_file);

}  // namespace gputime::trace
