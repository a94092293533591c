#include <fmt/format.h>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

struct CallTotal {
  TraceTime total{};
  const Call* longest = nullptr;
  TraceTime longest_part{};

  void add(const Call& call, TraceTime part) {
    total += part;
    if (longest == nullptr || part > longest_part) {
      longest = &call;
      longest_part = part;
    }
  }
};

/// cudaFree(0) is the old way to ask for a context.
bool asks_for_context(const Profile& profile, const Call& call) {
  return profile.role(call) == CallRole::start_up || profile.name(call) == "cudaFree";
}

/// Without JIT, which has a finding and a remedy of its own.
TraceTime creation_in(const Profile& profile, const Call& call) {
  const auto paid =
      std::ranges::lower_bound(profile.call_overheads, &call, {}, &CallOverhead::call);
  return call.time.length() - (paid != profile.call_overheads.end() && paid->call == &call
                                   ? paid->overhead[OverheadKind::jit]
                                   : TraceTime{});
}

std::string other_calls(const Profile& profile, const Call& slow) {
  std::vector<TraceTime> durations;
  for (const Call& call : profile.process->calls) {
    if (call.name == slow.name && !profile.changes_context(call)) {
      durations.push_back(call.time.length());
    }
  }
  const DurationStatistics others = statistics_of(durations);
  if (others.count == 0) {
    return "";
  }
  return fmt::format(
      " {} to {} took {}{}.",
      others.count == 1 ? "The one other call" : fmt::format("The {} other calls", others.count),
      profile.name(slow), format_time(others.mean()), others.count > 1 ? " on average" : "");
}

}  // namespace

std::vector<Finding> find_context(const Profile& profile) {
  CallTotal creation;
  CallTotal hidden;
  for (const Call* call : profile.creations) {
    const TraceTime part = creation_in(profile, *call);
    creation.add(*call, part);
    if (!asks_for_context(profile, *call)) {
      hidden.add(*call, part);
    }
  }
  CallTotal teardown;
  for (const Call* call : profile.teardowns) {
    teardown.add(*call, profile.waiting.after_wait(*call).length());
  }
  Finding finding{.id = "context", .explained = creation.total + teardown.total};
  if (finding.explained < noticeable) {
    return {};
  }
  // Every program pays for a context. That misleads only where another call takes the blame, and
  // outweighs the GPU's work.
  finding.warning =
      significant(hidden.total, profile.active_span) && hidden.total > profile.gpu_busy;

  if (const CallTotal& reported = finding.warning ? hidden : creation;
      reported.longest != nullptr) {
    const Call& call = *reported.longest;
    finding.headline = fmt::format("{} of {} is context creation",
                                   format_time(reported.longest_part), profile.name(call));
    finding.evidence = fmt::format(
        "A context came into being during that call.{} The driver's own start came before it, and "
        "is in no row. ",
        other_calls(profile, call));
  }
  if (teardown.longest != nullptr) {
    const bool alone = finding.headline.empty();
    finding.headline += fmt::format("{}{} of {} is {}teardown", alone ? "" : ", and ",
                                    format_time(teardown.longest_part),
                                    profile.name(*teardown.longest), alone ? "context " : "");
  }
  finding.headline += '.';
  finding.evidence += fmt::format(
      "Contexts created: {}; torn down: {}. That is {} of the traced time, beside {} of GPU work.",
      profile.creations.size(), profile.teardowns.size(), percent(finding.explained, profile.span),
      format_time(profile.gpu_busy));
  finding.remedy =
      fmt::format("It is paid once for each context, by whichever call comes first. {}",
                  hidden.longest == nullptr ? "Leave it out of the timing."
                                            : "Call cudaSetDevice before you time anything, and "
                                              "leave the teardown out of the timing.");
  return {finding};
}

}  // namespace gputime::trace
