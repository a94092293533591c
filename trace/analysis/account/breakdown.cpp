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

std::optional<NameId> name_of(const Range* range, NameId Range::* name = &Range::label) {
  return range == nullptr ? std::nullopt : std::optional{range->*name};
}

std::optional<NameId> neighbour_name(const Profile& profile, const Call* call) {
  if (call == nullptr) {
    return std::nullopt;
  }
  const Range* const range = profile.open_ranges.at(call->thread, call->time.start).innermost;
  return range != nullptr && range->is_operator ? range->label : call->name;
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
    Place place{.after = neighbour_name(profile, earlier.empty() ? nullptr : &earlier.back()),
                .before = neighbour_name(profile, next)};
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
  SiteTotals totals;
  const auto add = [&](const AccountEntry& entry, TimeInterval time) {
    const Call* const call = profile.process->call_of(entry);
    const std::uint32_t thread = call == nullptr ? profile.process->pid : call->thread;
    // A sync also costs the time after it, in which the host has moved on to other code.
    const bool blames_call = call != nullptr && entry.part != AccountPart::launching &&
                             entry.part != AccountPart::outside_cuda && !entry.compiling;
    while (time.start < time.end &&
           (part ? entry.part == part : entry.part > AccountPart::start_up)) {
      const TraceTime moment = blames_call ? call->time.start : time.start;
      const OpenRanges::Stack range = profile.open_ranges.around(thread, moment);
      const OpenRanges::Stack frame = profile.open_frames.around(thread, moment);
      const TraceTime end = blames_call ? time.end : std::min({range.until, frame.until, time.end});
      totals.add({.name = name_of(range.innermost), .frame = name_of(frame.innermost)},
                 end - std::exchange(time.start, end),
                 blames_call ? call : static_cast<const void*>(&entry));
    }
  };
  profile.account.each_within(profile.names_code ? profile.account.working : TimeInterval{}, add);
  return totals.sites();
}

std::vector<Site> work_by_code(const Profile& profile) {
  SiteTotals totals;
  for (const GpuWork& work : profile.process->work) {
    if (const Call* const call = profile.process->call_of(work);
        call != nullptr && profile.names_code) {
      const auto innermost = [&](const OpenRanges& open) {
        return name_of(open.around(call->thread, call->time.start).innermost, &Range::shaped);
      };
      totals.add({.name = innermost(profile.open_ranges), .frame = innermost(profile.open_frames)},
                 work.time.length(), call);
    }
  }
  return totals.sites();
}

}  // namespace gputime::trace
