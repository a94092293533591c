#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

class SiteTotals {
 public:
  /// Time that is added to a place for the same `occasion` as last time counts as one stretch.
  void add(const Place& place, TraceTime time, const void* occasion) {
    Tally& tally = tallies_[place];
    if (std::exchange(tally.occasion, occasion) != occasion) {
      ++tally.count;
      tally.stretch = {};
    }
    static_cast<Place&>(tally) = place;
    tally.time += time;
    tally.longest = std::max(tally.longest, tally.stretch += time);
  }

  [[nodiscard]] std::vector<Site> sites() const {
    const std::vector<Tally> sorted = largest_first(tallies_, &Site::time);
    return {sorted.begin(), sorted.end()};
  }

 private:
  struct Tally : Site {
    const void* occasion = nullptr;
    TraceTime stretch{};
  };
  std::map<Place, Tally> tallies_;
};

NameId name_of(const Range* range, NameId Range::* name = &Range::label) {
  return range == nullptr ? 0 : range->*name;
}

NameId neighbour_name(const Profile& profile, const Call& call) {
  const Range* const range = profile.open_ranges.at(call.thread, call.time.start).innermost;
  return range != nullptr && range->is_operator ? range->label : call.name;
}

}  // namespace

std::vector<Site> by_function(const Profile& profile, AccountPart part) {
  SiteTotals totals;
  // A call's entries need not follow each other.
  std::vector<TraceTime> lost(profile.process->calls.size());
  profile.each_idle(part, [&](const Call& call, const TimeInterval& time) {
    lost[profile.process->index_of(call)] += time.length();
  });
  for (const Call& call : profile.process->calls) {
    if (const TraceTime time = lost[profile.process->index_of(call)]; time > TraceTime{}) {
      totals.add({.name = call.name}, time, &call);
    }
  }
  return totals.sites();
}

std::vector<Site> lull_sites(const Profile& profile, AccountPart part, TimeInterval within) {
  const Process& process = *profile.process;
  SiteTotals totals;
  profile.account.each_within(within, [&](const AccountEntry& entry, TimeInterval time) {
    if (entry.part != part) {
      return;
    }
    const Call* const next = process.call_of(entry);
    const std::uint32_t thread = next == nullptr ? process.pid : next->thread;
    const auto earlier = process.calls_within(thread, {-forever, time.start});
    Place place{.after = earlier.empty() ? 0 : neighbour_name(profile, earlier.back()),
                .before = next == nullptr ? 0 : neighbour_name(profile, *next)};
    time.end = next == nullptr ? time.end : std::min(time.end, next->time.start);
    while (time.start < time.end) {
      const OpenRanges::Stack stack = profile.open_ranges.around(thread, time.start);
      const TraceTime end = std::min(stack.until, time.end);
      place.range = name_of(stack.annotation);
      totals.add(place, end - std::exchange(time.start, end), &entry);
    }
  });
  return totals.sites();
}

std::vector<Site> idle_by_code(const Profile& profile, std::optional<AccountPart> part) {
  using enum AccountPart;
  SiteTotals totals;
  const auto add = [&](const AccountEntry& entry, TimeInterval time) {
    const Call* const call = profile.process->call_of(entry);
    const std::uint32_t thread = call == nullptr ? profile.process->pid : call->thread;
    // A sync also costs the time after it, in which the host has moved on to other code.
    const bool blames = call != nullptr && entry.part != launching && entry.part != outside_cuda &&
                        !entry.compiling;
    const void* const occasion = blames ? call : static_cast<const void*>(&entry);
    while (time.start < time.end && (part ? entry.part == part : entry.part > start_up)) {
      const auto range = profile.open_ranges.around(thread, blames ? call->time.start : time.start);
      const auto frame = profile.open_frames.around(thread, blames ? call->time.start : time.start);
      const TraceTime end = blames ? time.end : std::min({range.until, frame.until, time.end});
      const Place place{.name = name_of(range.innermost), .frame = name_of(frame.innermost)};
      totals.add(place, end - std::exchange(time.start, end), occasion);
    }
  };
  profile.account.each_within(profile.names_code ? profile.account.working : TimeInterval{}, add);
  return totals.sites();
}

std::vector<Site> work_by_code(const Profile& profile) {
  SiteTotals totals;
  for (const Call& call : profile.process->calls) {
    const auto inner = [&](const OpenRanges& open) {
      return name_of(open.around(call.thread, call.time.start).innermost, &Range::shaped);
    };
    if (profile.names_code && !profile.process->work_of(call).empty()) {
      const Place place{.name = inner(profile.open_ranges), .frame = inner(profile.open_frames)};
      totals.add(place, profile.process->gpu_time_of(call), &call);
    }
  }
  return totals.sites();
}

}  // namespace gputime::trace
