#include "trace/analysis/account/breakdown.hpp"

#include <map>
#include <tuple>
#include <utility>

#include "trace/analysis/order.hpp"
#include "trace/analysis/profile.hpp"

namespace gputime::trace {

std::vector<FunctionShare> by_function(const Profile& profile, AccountPart part) {
  std::map<NameId, FunctionShare> shares;
  std::vector<bool> counted(profile.process->calls.size());
  const TimeAccount& account = profile.account;
  account.each_within(account.working, [&](const AccountEntry& entry, const TimeInterval& time) {
    if (entry.part == part && entry.call != GpuWork::no_call) {
      const NameId name = profile.process->calls[entry.call].name;
      FunctionShare& share = shares[name];
      share = {name, share.time + time.length(), share.calls + (counted[entry.call] ? 0 : 1)};
      counted[entry.call] = true;
    }
  });
  return largest_first(shares, &FunctionShare::time);
}

std::vector<LullSite> lull_sites(const Profile& profile, AccountPart part) {
  const Process& process = *profile.process;
  using Name = std::optional<NameId>;
  std::map<std::tuple<Name, Name, Name>, LullSite> sites;
  const auto add = [&](const AccountEntry& entry, TimeInterval time) {
    if (entry.part != part) {
      return;
    }
    const Call* const next = entry.call == GpuWork::no_call ? nullptr : &process.calls[entry.call];
    const std::uint32_t thread = next == nullptr ? process.pid : next->thread;
    const auto earlier = process.calls_within(thread, {-forever, time.start});
    time.end = next == nullptr ? time.end : std::min(time.end, next->time.start);
    while (time.start < time.end) {
      const OpenRanges::Stack stack = profile.open_ranges.around(thread, time.start);
      const TraceTime end = std::min(stack.until, time.end);
      const TraceTime length = end - std::exchange(time.start, end);
      const Name range = stack.innermost == nullptr ? Name{} : Name{stack.innermost->label};
      const Name after = earlier.empty() ? Name{} : Name{earlier.back().name};
      const Name before = next == nullptr ? Name{} : Name{next->name};
      LullSite& site = sites[{range, after, before}];
      site = {range,         after, before, site.time + length, std::max(site.longest, length),
              site.count + 1};
    }
  };
  profile.account.each_within({-forever, forever}, add);
  return largest_first(sites, &LullSite::time);
}

}  // namespace gputime::trace
