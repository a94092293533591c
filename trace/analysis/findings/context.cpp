#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

struct CallTotal {
  TraceTime total{};
  /// The largest share, and its call.
  std::pair<TraceTime, const Call*> most;

  void add(const Call* call, TraceTime part) {
    total += part;
    most = std::max(most, {part, call});
  }
};

}  // namespace

void find_context(const Profile& profile, std::vector<Finding>& found) {
  CallTotal creation;
  CallTotal hidden;
  CallTotal teardown;
  for (const Call* call : profile.creations) {
    // JIT compilation has its own finding and remedy.
    const TraceTime part = call->time.length() - profile.overhead_in(*call)[OverheadKind::jit];
    creation.add(call, part);
    // Programs make some calls in order to create the context. cudaFree(0) is the old way.
    if (profile.role(*call) != CallRole::start_up && profile.name(*call) != "cudaFree") {
      hidden.add(call, part);
    }
  }
  for (const Call* call : profile.teardowns) {
    teardown.add(call, profile.waiting.after_wait(*call).length());
  }
  const TraceTime time = creation.total + teardown.total;
  const TraceTime whole = profile.account.whole.total();
  if (time < noticeable) {
    return;
  }
  // Every program has to create a context. That is only misleading if the time is hidden in an
  // unrelated call, and is longer than all the GPU work.
  const bool misleads = significant(hidden.total, whole) && hidden.total > profile.gpu_busy;
  Finding& finding = found.emplace_back("context", misleads, time, AccountPart::start_up);
  std::vector<std::string> clauses;
  if (const auto& [part, call] = (misleads ? hidden : creation).most; call != nullptr) {
    finding.subject = profile.name(*call);
    clauses.push_back(fmt::format("{} of {} is context creation", part, finding.subject));
    finding.shows(
        "That call created the CUDA context. The driver's initialization came before it, and is "
        "not in the tables.");
  }
  if (const auto& [part, call] = teardown.most; call != nullptr) {
    clauses.push_back(fmt::format("{} of {} is teardown", part, profile.name(*call)));
  }
  finding.says("{}.", fmt::join(clauses, ", and "))
      .shows("Contexts created: {}; torn down: {}.", profile.creations.size(),
             profile.teardowns.size())
      .shows("That took {} of the traced time, while the GPU was busy for {}.",
             percent(time, whole), profile.gpu_busy);
  // A context for each GPU is created before any is torn down.
  if (profile.teardowns.size() > 1 && profile.creations.size() > 1 &&
      profile.teardowns.front()->time.end < profile.creations.back()->time.end) {
    finding.warning = significant(time, whole);
    finding.says("{} goes to creating contexts and tearing them down again.", time)
        .advises("Keep one context for as long as the program uses the GPU.");
  } else {
    finding.advises(misleads ? "The first call that needs a context creates it. Call cudaSetDevice "
                               "before you time anything."
                             : "Leave this out of your timing.");
  }
}

}  // namespace gputime::trace
