#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// With fewer launches, the program may only be filling a pool of streams or events on first use.
constexpr std::uint64_t fewest_launches = 50;

/// With fewer frees, the program may only be moving from one phase to the next.
constexpr std::uint64_t fewest_frees = 5;

/// Returns whether streams or events are created for most launches.
bool explain_churn(const Profile& profile, Finding& finding) {
  std::vector<std::string> kinds;
  const std::vector<Call>& calls = profile.process->calls;
  const auto is_launch = [&](const Call& call) {
    return profile.role(call) == CallRole::kernel_launch;
  };
  const std::uint64_t launches = std::ranges::count_if(calls, is_launch);
  for (const auto& kind :
       {std::pair{"stream", CallRole::create_stream}, {"event", CallRole::create_event}}) {
    const std::uint64_t with_new_one = std::ranges::count_if(calls, [&](const Call& call) {
      return is_launch(call) && profile.follows(call, kind.second);
    });
    if (with_new_one >= std::max(fewest_launches, launches / 2)) {
      kinds.push_back(fmt::format("{}s", kind.first));
      finding.evidence += fmt::format(" A new {} was created before {} of {} launches.", kind.first,
                                      with_new_one, launches);
    }
  }
  finding.subject = fmt::format("{}", fmt::join(kinds, " and "));
  return !kinds.empty();
}

}  // namespace

void explain_allocation(const Profile& profile, Finding& finding) {
  const auto share_of = [&](const auto& holds) {
    return time_where(profile, AccountPart::allocating, holds) / finding.explained;
  };
  const auto is_in_main_work = [&](TraceTime moment) {
    return profile.account.working.start <= moment && moment < profile.account.working.end;
  };
  const auto idle_while = [&](std::string_view what) {
    return fmt::format("The GPU is idle for {} while {}.",
                       time_and_share(profile, finding.explained), what);
  };
  const std::uint64_t frees = std::ranges::count_if(profile.process->calls, [&](const Call& call) {
    return allocates(profile.role(call)) && undoes_allocation(profile.name(call)) &&
           is_in_main_work(call.time.start);
  });
  const std::uint64_t shrinks =
      std::ranges::count_if(profile.process->calls, [&](const Call& call) {
        return profile.shrinks_pool(call) && is_in_main_work(call.time.start);
      });
  const bool is_memory = share_of([&](const Call& call) {
                           return profile.role(call) == CallRole::allocate ||
                                  profile.role(call) == CallRole::release ||
                                  profile.shrinks_pool(call);
                         }) >= 0.5;
  finding.evidence = losses_by_function(profile, AccountPart::allocating);
  if (!is_memory && explain_churn(profile, finding)) {
    finding.id = "stream_churn";
    finding.warning = true;
    finding.headline = idle_while(finding.subject + " are created for each launch");
    finding.remedy = "Create a few of them at start-up, and reuse them.";
  } else if (shrinks >= fewest_frees) {
    finding.headline = idle_while("a memory pool gives its memory back and takes it again");
    finding.evidence += fmt::format(" The pool shrank in {}.", counted(shrinks, "synchronization"));
    finding.remedy =
        "Raise the pool's cudaMemPoolAttrReleaseThreshold. At each synchronization, a pool gives "
        "back the free memory above that threshold, which is 0 by default.";
  } else if (frees >= fewest_frees) {
    finding.headline = idle_while("the host allocates and frees again and again");
    finding.evidence += fmt::format(" The main work frees {}.", times(frees));
    finding.remedy = fmt::format("Keep and reuse the {} that the loop hands back to CUDA.",
                                 is_memory ? "memory" : "streams or events");
  } else {
    finding.warning = false;
    finding.remedy = "Little is freed, so this may be set-up. Do it before you time anything.";
  }
}

}  // namespace gputime::trace
