#include <set>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// The GPU takes a microsecond or two to go from one queued kernel to the next.
constexpr TraceTime longest_own_pause = std::chrono::microseconds{3};

/// Some gaps in which work was queued.
struct QueuedGaps {
  std::uint64_t delays = 0;
  TraceTime delayed{};
  TraceTime longest{};
  /// The gaps that are no longer than the GPU's own pause.
  std::uint64_t pauses = 0;
  TraceTime paused{};

  void add(TraceTime length) {
    const bool is_delay = length > longest_own_pause;
    ++(is_delay ? delays : pauses);
    (is_delay ? delayed : paused) += length;
    longest = std::max(longest, length);
  }
};

/// The functions that the thread called from its previous launch to this call, both included. A
/// kernel's launch and a sync are left out: they are the gap's ends, and explain nothing.
std::set<NameId> functions_before(const Profile& profile, const Call& last) {
  constexpr std::ptrdiff_t most_calls = 64;
  std::set<NameId> functions;
  for (const Call* call = &last; call != nullptr && &last - call < most_calls;
       call = profile.process->previous(*call)) {
    if (profile.role(*call) != CallRole::kernel_launch &&
        profile.role(*call) != CallRole::synchronize) {
      functions.insert(call->name);
    }
    if (call != &last && !profile.process->work_of(*call).empty()) {
      break;
    }
  }
  return functions;
}

/// Names the functions that go with the delays and not with the pauses. Returns whether any does.
bool name_companions(const Profile& profile, const QueuedGaps& all,
                     const std::map<NameId, QueuedGaps>& after, Finding& finding) {
  std::vector<std::string> names;
  for (const auto& [name, gaps] : after) {
    if (gaps.delayed < 0.8 * all.delayed || 2 * gaps.pauses > all.pauses || gaps.delays < 3) {
      continue;
    }
    names.push_back(profile.names[name]);
    finding.evidence +=
        fmt::format(" {} comes before {} of the {} delays, and before {} of the {} shorter pauses.",
                    names.back(), gaps.delays, all.delays, gaps.pauses, all.pauses);
    if (profile.roles[name] == CallRole::host_function) {
      finding.remedy =
          "A stream stands still while a host function runs in it. Queue fewer of them, or queue "
          "them in another stream that waits for an event.";
    }
  }
  finding.subject = fmt::format("{}", fmt::join(names, " or "));
  if (!names.empty()) {
    finding.headline.insert(finding.headline.size() - 1,
                            ", mostly after calls of " + finding.subject);
  }
  if (finding.remedy.empty()) {
    finding.remedy =
        names.empty()
            ? "No call goes with the delays. Nsight Systems shows what this trace cannot, such as "
              "other processes on the GPU and migrations of memory."
            : fmt::format(
                  "The trace shows that they go together, and not why. Try fewer calls of {}.",
                  finding.subject);
  }
  return !names.empty();
}

}  // namespace

void explain_late_starts(const Profile& profile, Finding& finding) {
  const Process& process = *profile.process;
  QueuedGaps all;
  std::map<NameId, QueuedGaps> after;
  TraceTime in_syncs{};
  // At the start of a recording, the GPU may still have earlier work that is not traced.
  TraceTime reached = -forever;
  bool has_run = false;
  profile.account.each_within(
      profile.account.working, [&](const AccountEntry& entry, const TimeInterval& time) {
        has_run = (has_run && time.start == reached) || entry.part == AccountPart::computing;
        reached = time.end;
        const Call* const call = process.call_of(entry);
        if (!has_run || entry.part != AccountPart::queued || call == nullptr) {
          return;
        }
        all.add(time.length());
        const auto work = process.work_of(*call);
        in_syncs += work.empty() ? time.length() : TraceTime{};
        // No call comes between the kernels of a graph.
        if (work.empty() || time.start < work.front().time.start) {
          for (const NameId name : functions_before(profile, *call)) {
            after[name].add(time.length());
          }
        }
      });
  if (!significant(all.delayed, profile) && all.delayed <= finding.explained / 2) {
    finding.warning = false;
    finding.evidence = fmt::format(
        "{} came in {} of at most {}, which the GPU needs between two kernels, and {} in longer "
        "ones. Any rest came before the first kernel, or before work whose launch is not in the "
        "trace.",
        format_time(all.paused), counted(all.pauses, "pause"), format_time(longest_own_pause),
        format_time(all.delayed));
    finding.remedy = all.paused > finding.explained / 2
                         ? "Fewer and longer kernels have fewer pauses."
                         : "Synchronize before the recording begins.";
    return;
  }
  if (in_syncs > all.delayed / 2) {
    finding.headline = fmt::format(
        "The GPU is idle for {} while a synchronization waits for something other than traced "
        "work.",
        time_and_share(profile, finding.explained));
  }
  finding.evidence = fmt::format(
      "{} {}, by up to {} and by {} in all.",
      in_syncs > all.delayed / 2 ? "It was held up" : "Work that was launched in time was held up",
      times(all.delays), format_time(all.longest), format_time(all.delayed));
  // Without a call to go with them, delays of a few microseconds may be normal for this GPU.
  const bool stands_out =
      name_companions(profile, all, after, finding) || all.delayed > all.delays * noticeable / 5;
  finding.warning = stands_out && significant(all.delayed, profile) &&
                    (all.delayed >= lasting || all.delays >= many_gaps);
}

}  // namespace gputime::trace
