#pragma once

#include <map>
#include <optional>
#include <vector>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

struct Profile;

/// Host time for each kind of overhead. No time counts for two kinds.
using OverheadTimes = TimesBy<OverheadKind, enumerators<OverheadKind>.size()>;

/// The time that calls spent on module loading, JIT compilation and the profiler, according to
/// CUPTI's records.
using CallOverheads = std::map<const Call*, OverheadTimes>;

/// The profile's `roles` and `waiting` must be set. `outside` gets the overheads that lie in no
/// call.
[[nodiscard]] CallOverheads call_overheads_of(const Profile& profile,
                                              std::vector<const Overhead*>& outside);

/// The one-time overhead of using a kernel or a module for the first time. It covers a launch and
/// the calls that the same thread made since its previous launch.
struct FirstUse {
  /// The median launch time and run time of the same kernel's later launches.
  struct LaterMedians {
    TraceTime launch;
    TraceTime run;
  };

  /// Null if no launch followed.
  const GpuWork* kernel = nullptr;
  /// The call with the most overhead.
  const Call* costliest_call = nullptr;
  OverheadTimes overhead;
  /// The part of the profiler's overhead that is inferred, because CUPTI has no record of it.
  TraceTime inferred{};
  /// Whether this is the first launch in a recording window that has only a few launches.
  bool first_in_short_window = false;
  /// Whether the kernel also ran only once in that window, and the profiler is the largest
  /// overhead.
  bool single_shot = false;
  /// Whether the kernel had run before, and so is loaded again.
  bool again = false;
  std::optional<LaterMedians> later;
};

/// The profile's `call_overheads` must be set.
[[nodiscard]] std::vector<FirstUse> first_uses_of(const Profile& profile);

}  // namespace gputime::trace
