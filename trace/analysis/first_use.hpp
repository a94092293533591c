#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

struct Profile;

/// Host time by its cause, with none counted twice.
struct OverheadTimes {
  [[nodiscard]] TraceTime& operator[](OverheadKind kind) {
    return parts.at(static_cast<std::size_t>(kind));
  }
  [[nodiscard]] TraceTime operator[](OverheadKind kind) const {
    return parts.at(static_cast<std::size_t>(kind));
  }
  OverheadTimes& operator+=(const OverheadTimes& other) {
    std::ranges::transform(parts, other.parts, parts.begin(), std::plus{});
    return *this;
  }
  [[nodiscard]] TraceTime total() const { return parts[0] + parts[1] + parts[2]; }
  [[nodiscard]] OverheadKind greatest() const {
    return static_cast<OverheadKind>(std::ranges::max_element(parts) - parts.begin());
  }

  std::array<TraceTime, overhead_kinds.size()> parts{};
};

/// What a call paid for loading, JIT and the profiler, by CUPTI's records.
struct CallOverhead {
  const Call* call = nullptr;
  OverheadTimes overhead;
};

/// In the order of `Process::calls`. Needs the profile's roles and waits.
[[nodiscard]] std::vector<CallOverhead> call_overheads_of(const Profile& profile);

/// What was paid once, in a launch or in its thread's calls since the launch before.
struct FirstUse {
  /// The medians of the same kernel's launches that were not first.
  struct LaterMedians {
    TraceTime launch;
    TraceTime run;
  };

  /// Null if no launch followed.
  const GpuWork* kernel = nullptr;
  /// The call that paid most.
  const Call* costliest_call = nullptr;
  OverheadTimes overhead;
  /// The part of the profiler's share that CUPTI has no record of.
  TraceTime inferred{};
  /// Whether it is the first of the few launches for which tracing was on.
  bool first_in_short_window = false;
  /// Whether, besides, its kernel ran only this once, and it paid most for the profiler.
  bool single_shot = false;
  std::optional<LaterMedians> later;
};

/// Needs the profile's payments.
[[nodiscard]] std::vector<FirstUse> first_uses_of(const Profile& profile);

}  // namespace gputime::trace
