#pragma once

#include "trace/analysis/profile.hpp"

/// What the ledger knows before it decides on an idle gap.
namespace gputime::trace {

/// A framework's own code between two launches takes tens of microseconds, and rarely a few
/// hundred. In a longer gap the host was doing something else.
inline constexpr TraceTime longest_dispatch = 500us;

/// The periods that the account covers, sorted and apart from each other.
[[nodiscard]] std::vector<TimeInterval> traced_periods(const Process& process);

/// When a program did its main work. Each phase lies within the one before it.
struct ProgramPhases {
  /// From the creation of the first context to the end of the last GPU work, or else of the last
  /// call. Either end is open if it was not recorded.
  TimeInterval alive{-forever, forever};
  /// The same without the warm-up, in which a loop runs each of its kernels for the first time.
  TimeInterval working{-forever, forever};
};

/// `by_start` is all the GPU work, sorted by its start.
[[nodiscard]] ProgramPhases phases_of(const Profile& profile,
                                      std::span<const GpuWork* const> by_start);

/// A stretch of a call that explains any idle time of the GPU within it, on whichever thread it is.
struct KnownCause {
  TimeInterval time;
  std::uint32_t call = GpuWork::no_call;
  AccountPart part = AccountPart::start_up;
};

/// The time that calls spent on contexts, loading, allocation, staging copies, capturing graphs and
/// the tracer. The result is sorted, and no two causes overlap.
[[nodiscard]] std::vector<KnownCause> known_causes_of(const Profile& profile);

/// Compilers run on the host, outside CUDA. What shows them is that new code is loaded afterwards.
class HostCompilers {
 public:
  explicit HostCompilers(const Profile& profile);
  /// `idle_until` is when the GPU's idle time around the lull ended.
  [[nodiscard]] bool ran_in(const TimeInterval& lull, TraceTime idle_until) const;

 private:
  /// When each of these began. Sorted.
  std::vector<TraceTime> module_loads_;
  std::vector<TraceTime> library_loads_;
  std::vector<TraceTime> uploads_;
};

}  // namespace gputime::trace
