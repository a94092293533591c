#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tuple>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// With fewer launches, the program may only be filling a pool of streams or events on first use.
constexpr std::uint64_t fewest_launches = 50;

/// With fewer frees, the program may only be moving from one phase to the next.
constexpr std::uint64_t fewest_frees = 5;

}  // namespace

std::vector<Finding> find_churn(const Profile& profile) {
  std::vector<std::string> kinds;
  std::string evidence;
  TraceTime spent{};
  for (const auto& [noun, create, destroy] :
       {std::tuple{"stream", CallRole::create_stream, CallRole::destroy_stream},
        {"event", CallRole::create_event, CallRole::destroy_event}}) {
    std::uint64_t launches = 0;
    std::uint64_t with_new_one = 0;
    TraceTime time{};
    // What a thread creates before its first launch is set-up, so its time does not count.
    bool launched = false;
    for (const Call& call : profile.process->calls) {
      const CallRole role = profile.role(call);
      launched = role == CallRole::kernel_launch ||
                 (launched && profile.process->previous(call) != nullptr);
      if (role == CallRole::kernel_launch) {
        ++launches;
        with_new_one += profile.follows(call, create) ? 1 : 0;
      } else if (launched && (role == create || role == destroy) &&
                 !profile.changes_context(call)) {
        time += call.time.length();
      }
    }
    if (with_new_one >= std::max(fewest_launches, launches / 2)) {
      kinds.push_back(fmt::format("{}s", noun));
      evidence += fmt::format(
          "A new {0} was created before {1} of {2} launches; creating and destroying {0}s took "
          "{3}. ",
          noun, with_new_one, launches, format_time(time));
      spent += time;
    }
  }
  // Where the GPU has work meanwhile, the calls cost nothing.
  if (!significant(spent, profile) || !is_large(profile, AccountPart::allocating)) {
    return {};
  }
  return {{.id = "stream_churn",
           .warning = true,
           .explained = spent,
           .headline = fmt::format("{} is spent on {} that are created for each launch.",
                                   format_time(spent), fmt::join(kinds, " and ")),
           .evidence = fmt::format("{}For comparison, all GPU work took {}.", evidence,
                                   format_time(profile.tables.work.total)),
           .remedy = "Create a few of them at start-up, and reuse them.",
           .part = AccountPart::allocating,
           .subject = fmt::format("{}", fmt::join(kinds, " "))}};
}

std::vector<Finding> find_allocation(const Profile& profile) {
  const TimeInterval& working = profile.account.working;
  const std::uint64_t frees = std::ranges::count_if(profile.process->calls, [&](const Call& call) {
    return allocates(profile.role(call)) && undoes_allocation(profile.name(call)) &&
           working.start <= call.time.start && call.time.start < working.end;
  });
  const bool repeats = frees >= fewest_frees;
  auto finding = idle_finding(
      profile, "allocation", AccountPart::allocating,
      repeats ? "while the host allocates and frees again and again" : "while the host allocates");
  if (!finding) {
    return {};
  }
  const auto shares = by_function(profile, AccountPart::allocating);
  TraceTime on_memory{};
  for (const FunctionShare& share : shares) {
    const CallRole role = profile.roles[share.name];
    on_memory += role == CallRole::allocate || role == CallRole::release ? share.time : TraceTime{};
  }
  if (on_memory < finding->explained / 2 && !find_churn(profile).empty()) {
    return {};
  }
  finding->warning = finding->warning && repeats;

  finding->evidence = fmt::format("The GPU lost {}.", itemised(profile, shares));
  finding->remedy =
      repeats ? "Allocate once and reuse, or use a pool such as cudaMallocAsync's. Do not empty a "
                "framework's cache in the loop, as torch.cuda.empty_cache() does."
              : "Little is freed, so this is set-up. Do it before you time anything.";
  return {*finding};
}

}  // namespace gputime::trace
