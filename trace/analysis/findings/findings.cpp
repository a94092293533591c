#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {

namespace {

struct IdleRule {
  AccountPart value;
  std::string_view id;
  /// Ends the headline.
  std::string_view why;
  IdleExplainer* explain;
};

constexpr auto idle_rules = std::to_array<IdleRule>({
    {AccountPart::allocating, "allocation", "while the host allocates or frees",
     explain_allocation},
    {AccountPart::launching, "idle_gpu", "because the host launches too slowly",
     explain_slow_launching},
    {AccountPart::syncing, "idle_gpu", "because the host keeps synchronizing with it",
     explain_round_trips},
    {AccountPart::outside_cuda, host_work_id, "while the host is outside CUDA", explain_host_work},
    {AccountPart::other_calls, "slow_calls", "while the host is in calls that run nothing on it",
     explain_slow_calls},
    {AccountPart::queued, "late_start", "although work is queued", explain_late_starts},
});

void find_idle_parts(const Profile& profile, std::vector<Finding>& found) {
  for (const auto& [part, id, why, explain] : idle_rules) {
    const TraceTime time = profile.account.steady[part];
    Finding finding{id, time >= lasting, time,
                    fmt::format("The GPU is idle for {} {}.", time_and_share(profile, time), why)};
    finding.part = part;
    if (is_large(profile, part)) {
      explain(profile, finding);
    }
    if (!finding.evidence.empty()) {
      finding.evidence +=
          part == AccountPart::queued ? "" : code_of(profile, idle_by_code(profile, part));
      found.push_back(std::move(finding));
    }
  }
}

/// Whether nine tenths of the smaller part lie in gaps between kernels that the larger has a
/// quarter of.
bool share_their_gaps(const TimeAccount& account, AccountPart larger, AccountPart smaller) {
  TraceTime shared{};
  PartTimes gap;
  account.each_within(account.working, [&](const AccountEntry& entry, const TimeInterval& time) {
    if (entry.part != AccountPart::computing) {
      gap[entry.part] += time.length();
    } else if (const PartTimes ended = std::exchange(gap, {}); ended[larger] >= ended.total() / 4) {
      shared += ended[smaller];
    }
  });
  return shared + gap[smaller] > 0.9 * account.steady[smaller];
}

/// One cause is one finding, although it may keep the GPU idle in several ways. Returns whether
/// `larger` now holds `smaller`.
bool absorbs(const Profile& profile, Finding& larger, const Finding& smaller) {
  if (!larger.warning || !larger.part || !smaller.part) {
    return false;
  }
  const TraceTime included = larger.includes[*smaller.part];
  if (included > smaller.explained / 2 && !significant(smaller.explained - included, profile)) {
    return *smaller.part != AccountPart::computing || !smaller.warning;
  }
  const auto is_idle = [&](const Finding& each) {
    return each.warning && each.part != AccountPart::start_up && each.part > AccountPart::copying &&
           each.explained <= profile.account.steady[*each.part] * 1.1;
  };
  if (!is_idle(larger) || !is_idle(smaller) || larger.part == smaller.part ||
      !share_their_gaps(profile.account, *larger.part, *smaller.part)) {
    return false;
  }
  larger.explained += smaller.explained;
  larger.headline +=
      fmt::format(" The same gaps hold {} of \"{}\".", format_time(smaller.explained),
                  row_of(account_parts, *smaller.part).words.substr(std::size("GPU idle:")));
  larger.evidence += ' ' + smaller.evidence;
  larger.remedy += ' ' + smaller.remedy;
  return true;
}

std::vector<Finding> findings_of(const Profile& profile) {
  std::vector<Finding> found;
  for (Finder* const finder :
       {find_context, find_waits, find_first_launches, find_compilation, find_copies,
        find_idle_parts, find_slow_start_up, find_search, find_early_ranges, find_overlap,
        find_failed_calls, find_profiler_cost}) {
    finder(profile, found);
  }
  std::ranges::stable_sort(found, std::greater{}, &Finding::explained);
  std::vector<Finding> kept;
  for (Finding& finding : found) {
    if (std::ranges::none_of(kept,
                             [&](Finding& larger) { return absorbs(profile, larger, finding); })) {
      kept.push_back(std::move(finding));
    }
  }
  return kept;
}

}  // namespace

TraceFindings explain(const Trace& trace, std::span<const Profile> profiles) {
  TraceFindings findings = find_missing(trace, profiles);
  const auto busiest = std::ranges::max_element(profiles, {}, &Profile::gpu_busy);
  for (const Profile& profile : profiles) {
    for (Finding& finding : findings_of(profile)) {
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
  // Work that never ran has no time to be ranked by, and matters more than any that did.
  std::ranges::stable_sort(findings.warnings, std::greater{}, [](const Finding& finding) {
    return std::pair{finding.id == failed_calls_id, finding.explained};
  });
  std::ranges::stable_sort(findings.notes, std::greater{}, &Finding::explained);
  return findings;
}

}  // namespace gputime::trace
