#pragma once

#include "trace/analysis/trace.hpp"

/// The account gives each moment of a process's traced time to exactly one part.
namespace gputime::trace {

struct Profile;

/// In all parts after the first two the GPU is idle. The names are also the keys in JSON and CSV.
enum class AccountPart : std::uint8_t {
  computing,
  copying,
  queued,
  start_up,
  loading,
  allocating,
  launching,
  syncing,
  other_calls,
  outside_cuda,
  tracing,
  /// The recording is paused. This is not traced time, and is in no total.
  paused,
};

inline constexpr auto account_parts = std::to_array<Named<AccountPart>>({
    {AccountPart::computing, "GPU computing"},
    {AccountPart::copying, "GPU only copying"},
    {AccountPart::queued, "GPU idle: waiting for queued work"},
    {AccountPart::start_up, "GPU idle: host starting up or shutting down"},
    {AccountPart::loading, "GPU idle: host loading or compiling"},
    {AccountPart::allocating, "GPU idle: host allocating or freeing"},
    {AccountPart::launching, "GPU idle: host launching too slowly"},
    {AccountPart::syncing, "GPU idle: host going back and forth with syncs"},
    {AccountPart::other_calls, "GPU idle: host in other CUDA calls"},
    {AccountPart::outside_cuda, "GPU idle: host outside CUDA"},
    {AccountPart::tracing, "GPU idle: host in the tracer"},
});

using PartTimes = TimesBy<AccountPart, account_parts.size()>;

[[nodiscard]] inline TraceTime busy_time(const PartTimes& times) {
  return times[AccountPart::computing] + times[AccountPart::copying];
}

/// A stretch of time in one part. It begins where the entry before it ends.
struct AccountEntry {
  TraceTime end{};
  /// The index of the call that the host was in, or else of the next one. For copying and queued
  /// work, it is the call that launched the work. It may be `GpuWork::no_call`.
  std::uint32_t call = GpuWork::no_call;
  AccountPart part = AccountPart::paused;
  /// Marks loading that is inferred to be compilation on the host, outside any CUDA call.
  bool compiling = false;
};

struct TimeAccount {
  /// Calls `visit(entry, time)` for each entry's share of the interval, except for pauses.
  void each_within(TimeInterval interval, const auto& visit) const {
    auto entry = std::ranges::upper_bound(entries, interval.start, {}, &AccountEntry::end);
    for (; entry != entries.end() && interval.start < interval.end; ++entry) {
      const TimeInterval time{interval.start, std::min(entry->end, interval.end)};
      if (entry->part != AccountPart::paused) {
        visit(*entry, time);
      }
      interval.start = time.end;
    }
  }
  [[nodiscard]] PartTimes within(TimeInterval interval) const {
    PartTimes times;
    each_within(interval, [&](const AccountEntry& entry, const TimeInterval& time) {
      times[entry.part] += time.length();
    });
    return times;
  }
  [[nodiscard]] bool mostly_compiles() const { return compiling > whole[AccountPart::loading] / 2; }
  /// From the first traced moment to the last.
  [[nodiscard]] TimeInterval extent() const {
    return entries.empty() ? TimeInterval{} : TimeInterval{entries.front().end, entries.back().end};
  }

  /// The first entry is the pause before the recording.
  std::vector<AccountEntry> entries;
  /// The time after the start-up and any warm-up, and before the shutdown.
  TimeInterval working{-forever, forever};
  PartTimes whole;
  /// The parts within `working`. Findings are judged against their total.
  PartTimes steady;
  /// The part of the loading that is inferred to be compilation on the host.
  TraceTime compiling{};
};

/// The profile's `first_uses`, and all that they need, must be set.
[[nodiscard]] TimeAccount account_of(const Profile& profile);

/// One pass of the program's main loop. It lasts until the next one begins, and neither begins nor
/// ends before the GPU has finished the work that was launched until then.
struct LoopStep {
  /// Counts from 1.
  std::size_t number = 0;
  /// Of its range, or else of the GPU work that begins it.
  NameId name = 0;
  TimeInterval time;
  PartTimes parts;
};

struct LoopSteps {
  /// Whether ranges mark the steps, and not the repetition of the GPU work.
  bool from_ranges = false;
  /// The ranges' label, or the GPU work that begins each step.
  NameId name = 0;
  std::size_t count = 0;
  PartTimes mean;
  LoopStep median;
  /// The longest step after the warm-up.
  LoopStep worst;
  /// How many steps took much longer than the median.
  std::size_t odd_count = 0;
  /// The longest few of those, longest first.
  std::vector<LoopStep> odd;

  /// The part in which the step exceeds the median step by the most.
  [[nodiscard]] AccountPart grown_part(const LoopStep& step) const {
    PartTimes growth;
    std::ranges::transform(step.parts.parts, median.parts.parts, growth.parts.begin(),
                           std::minus{});
    return growth.greatest();
  }
};

/// Nothing if nothing repeats. The profile's `ranges` and `account` must be set.
[[nodiscard]] std::optional<LoopSteps> steps_of(const Profile& profile);
/// The passes of the outermost loop that the order of the launches shows, as if they were ranges.
[[nodiscard]] std::vector<Range> repeated_launches(const Profile& profile);

// Where in the program time was spent. Each list has the most time first.

/// A place in the program. Each list says which of the names it sets.
struct Place {
  /// The label of the innermost range that is not an operator.
  NameId range = 0;
  /// The calls on either side. A call within an operator has that operator's name.
  NameId after = 0;
  NameId before = 0;
  /// An API function, or the innermost operator or range.
  NameId name = 0;
  /// The innermost Python function.
  NameId frame = 0;

  auto operator<=>(const Place&) const = default;
};

struct Site : Place {
  TraceTime time{};
  TraceTime longest{};
  /// The number of calls, gaps or launches.
  std::uint64_t count = 0;
};

/// The part's time within the main work, by the `name` of the call that its entries blame.
[[nodiscard]] std::vector<Site> by_function(const Profile& profile, AccountPart part);
/// The part's time between calls, by `range`, `after` and `before`.
[[nodiscard]] std::vector<Site> lull_sites(const Profile& profile, AccountPart part,
                                           TimeInterval within = {-forever, forever});
// These two are by `name` and `frame`, and are empty if the trace has no operator and no frame.
/// The part's time within the main work, or else all the idle time that the host caused there.
[[nodiscard]] std::vector<Site> idle_by_code(const Profile& profile,
                                             std::optional<AccountPart> part = {});
/// The GPU work that has a launch. Operators are also told apart by their shapes.
[[nodiscard]] std::vector<Site> work_by_code(const Profile& profile);

}  // namespace gputime::trace
