#include "trace/analysis/trace_totals.hpp"

#include "trace/analysis/findings/findings.hpp"

namespace gputime::trace {

TraceTotals totals_of(const Trace& trace) {
  const std::vector<Profile> profiles(trace.processes.begin(), trace.processes.end());
  TraceTotals totals{.command = trace.command, .ending = trace.ending};
  for (const Finding& gap : find_missing(trace, profiles)) {
    totals.missing.push_back(gap.headline);
  }
  for (const Profile& profile : profiles) {
    totals.serial = totals.serial || profile.process->serial;
    totals.account += profile.account.whole;
    if (profile.steps && !totals.median_step) {
      totals.median_step = profile.steps->median.parts.total();
    }
    for (const SummaryRow& row : profile.tables.work.rows) {
      TraceTotals::Activity& activity = totals.activities[profile.process->names[row.name]];
      activity = {profile.name(row), activity.total + row.total, activity.calls + row.count};
    }
  }
  if (totals.missing.empty() && totals.account.total() == TraceTime{}) {
    totals.missing.emplace_back("The program never used CUDA, or found no driver.");
  }
  return totals;
}

}  // namespace gputime::trace
