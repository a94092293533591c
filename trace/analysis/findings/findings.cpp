#include "trace/analysis/findings/findings.hpp"

#include <functional>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {

TraceFindings explain(const Trace& trace, std::span<const Profile> profiles) {
  TraceFindings findings = find_missing(trace, profiles);
  const auto busiest = std::ranges::max_element(profiles, {}, &Profile::gpu_busy);
  for (const Profile& profile : profiles) {
    for (Finder* const finder : finders) {
      for (Finding& finding : finder(profile)) {
        finding.process = profile.process;
        // A process that waits for its workers is outside CUDA too, and loses no time by that.
        if (finding.id == host_work_id && profile.gpu_busy < busiest->gpu_busy / 10) {
          finding.warning = false;
          finding.remedy =
              "None, if this process only waits for others. One of them does over ten times as "
              "much GPU work.";
        }
        (finding.warning ? findings.warnings : findings.notes).push_back(std::move(finding));
      }
    }
  }
  // Work that never ran has no time to be ranked by, and matters more than any that did.
  std::ranges::stable_sort(findings.warnings, std::greater{}, [](const Finding& finding) {
    return std::pair{finding.id == failed_calls_id, finding.explained};
  });
  std::ranges::stable_sort(findings.notes, std::greater{}, &Finding::explained);
  return findings;
}

}  // namespace gputime::trace
