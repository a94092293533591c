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

std::string other_calls(const Profile& profile, const Call& slow) {
  std::vector<TraceTime> durations;
  for (const Call& call : profile.process->calls) {
    if (call.name == slow.name && !profile.changes_context(call)) {
      durations.push_back(call.time.length());
    }
  }
  const std::size_t count = durations.size();
  if (count == 0) {
    return "";
  }
  return fmt::format(" {} to {} took {}{}.",
                     count == 1 ? "The one other call" : fmt::format("The {} other calls", count),
                     profile.name(slow), format_time(total_of(durations) / count),
                     count > 1 ? " on average" : "");
}

}  // namespace

std::vector<Finding> find_context(const Profile& profile) {
  CallTotal creation;
  CallTotal hidden;
  for (const Call* call : profile.creations) {
    // JIT compilation has its own finding and remedy.
    const TraceTime part = call->time.length() - profile.overhead_in(*call)[OverheadKind::jit];
    creation.add(*call, part);
    // Programs make some calls in order to create the context. cudaFree(0) is the old way.
    if (profile.role(*call) != CallRole::start_up && profile.name(*call) != "cudaFree") {
      hidden.add(*call, part);
    }
  }
  CallTotal teardown;
  for (const Call* call : profile.teardowns) {
    teardown.add(*call, profile.waiting.after_wait(*call).length());
  }
  Finding finding{
      .id = "context", .explained = creation.total + teardown.total, .part = AccountPart::start_up};
  if (finding.explained < noticeable) {
    return {};
  }
  // Every program has to create a context. That is only misleading if the time is hidden in an
  // unrelated call, and is longer than all the GPU work.
  finding.warning =
      significant(hidden.total, profile.account.whole.total()) && hidden.total > profile.gpu_busy;

  if (const CallTotal& reported = finding.warning ? hidden : creation;
      reported.longest != nullptr) {
    const Call& call = *reported.longest;
    finding.subject = profile.name(call);
    finding.headline = fmt::format("{} of {} is context creation",
                                   format_time(reported.longest_part), profile.name(call));
    finding.evidence = fmt::format(
        "That call to {} created the CUDA context. The driver's initialization came before it, and "
        "is not in the tables.{} ",
        profile.name(call), other_calls(profile, call));
  }
  if (teardown.longest != nullptr) {
    const bool alone = finding.headline.empty();
    finding.headline += fmt::format("{}{} of {} is {}teardown", alone ? "" : ", and ",
                                    format_time(teardown.longest_part),
                                    profile.name(*teardown.longest), alone ? "context " : "");
  }
  finding.headline += '.';
  finding.evidence += fmt::format(
      "Contexts created: {}; torn down: {}. Creation and teardown took {} of the traced time, "
      "while the GPU was busy for {}.",
      profile.creations.size(), profile.teardowns.size(),
      percent(finding.explained, profile.account.whole.total()), format_time(profile.gpu_busy));
  finding.remedy = fmt::format(
      "A context is created only once, by the first call that needs it. {}",
      hidden.longest == nullptr ? "Leave context creation and teardown out of your timing."
                                : "Call cudaSetDevice before you time anything, and "
                                  "leave the teardown out of your timing.");
  return {finding};
}

}  // namespace gputime::trace
