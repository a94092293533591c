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
  std::size_t count = 0;
  TraceTime total{};
  for (const Call& call : profile.process->calls) {
    if (call.name == slow.name && !profile.changes_context(call)) {
      ++count;
      total += call.time.length();
    }
  }
  return count == 0 ? ""
                    : fmt::format(" {} to {} took {}.", counted(count, "other call"),
                                  profile.name(slow), format_time(total));
}

}  // namespace

void find_context(const Profile& profile, std::vector<Finding>& found) {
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
    return;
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
  finding.remedy =
      fmt::format("The first call that needs a context creates it. {} before you time anything{}.",
                  hidden.longest == nullptr ? "Do that" : "Call cudaSetDevice",
                  teardown.longest == nullptr ? "" : ", and leave the teardown out of your timing");
  // A context for each GPU is created before any is torn down.
  if (profile.teardowns.size() > 1 && profile.creations.size() > 1 &&
      profile.teardowns.front()->time.end < profile.creations.back()->time.end) {
    finding.warning = significant(finding.explained, profile.account.whole.total());
    finding.headline = fmt::format("{} goes to creating contexts and tearing them down again.",
                                   time_and_share_of_whole(profile, finding.explained));
    finding.remedy = "Keep one context for as long as the program uses the GPU.";
  }
  found.push_back(std::move(finding));
}

}  // namespace gputime::trace
