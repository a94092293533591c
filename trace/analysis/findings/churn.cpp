#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tuple>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// Fewer may be a pool that is filled as it is first used.
constexpr std::uint64_t fewest_launches = 50;

struct Churn {
  std::uint64_t launches = 0;
  std::uint64_t with_new_one = 0;
  TraceTime spent{};
};

/// What a thread makes before its first launch is set-up.
Churn churn_of(const Profile& profile, CallRole make, CallRole drop) {
  Churn churn;
  bool launched = false;
  for (const Call& call : profile.process->calls) {
    launched = launched && profile.process->previous(call) != nullptr;
    const CallRole role = profile.role(call);
    if (role == CallRole::kernel_launch) {
      launched = true;
      ++churn.launches;
      churn.with_new_one += profile.follows(call, make) ? 1 : 0;
    } else if (launched && (role == make || role == drop) && !profile.changes_context(call)) {
      churn.spent += call.time.length();
    }
  }
  return churn;
}

}  // namespace

std::vector<Finding> find_churn(const Profile& profile) {
  std::vector<std::string> kinds;
  std::string evidence;
  TraceTime spent{};
  for (const auto& [noun, make, drop] :
       {std::tuple{"stream", CallRole::create_stream, CallRole::destroy_stream},
        {"event", CallRole::create_event, CallRole::destroy_event}}) {
    const Churn churn = churn_of(profile, make, drop);
    if (churn.with_new_one >= std::max(fewest_launches, churn.launches / 2)) {
      kinds.push_back(fmt::format("{}s", noun));
      evidence +=
          fmt::format("{} of {} launches follow a new {}; making and destroying those took {}. ",
                      churn.with_new_one, churn.launches, noun, format_time(churn.spent));
      spent += churn.spent;
    }
  }
  if (!significant(spent, profile.working_span)) {
    return {};
  }
  return {{.id = "stream_churn",
           .warning = true,
           .explained = spent,
           .headline = fmt::format("{} goes on {} that are created for each launch.",
                                   format_time(spent), fmt::join(kinds, " and ")),
           .evidence = fmt::format("{}All GPU work took {}.", evidence,
                                   format_time(profile.tables.work.total)),
           .remedy = "Create a few once, and use them again."}};
}

}  // namespace gputime::trace
