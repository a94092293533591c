#pragma once

#include "trace/analysis/trace.hpp"

/// What calls spent their time on: waiting for the GPU, loading code, and the profiler.
namespace gputime::trace {

struct Profile;

/// A call that was blocked until earlier GPU work had ended.
struct Wait {
  const Call* call = nullptr;
  /// The last work that the call waited for.
  const GpuWork* last = nullptr;
  /// Whether earlier work was still queued when the call returned. This happens when a call only
  /// waits for room in a full launch queue, or for an event.
  bool left_work_queued = false;
};

/// Which calls waited for which GPU work. CUPTI does not record this, so it is inferred from the
/// start and end times.
class WaitAnalysis {
 public:
  WaitAnalysis() = default;
  /// The profile's `roles` must be set.
  explicit WaitAnalysis(const Profile& profile);

  /// In the order of `Process::calls`.
  [[nodiscard]] const std::vector<Wait>& waits() const { return waits_; }
  /// The part of the call after its wait, or the whole call if it did not wait.
  [[nodiscard]] TimeInterval after_wait(const Call& call) const;
  [[nodiscard]] bool waited(const Call& call) const {
    return after_wait(call).start > call.time.start;
  }
  /// The work on the same GPU that ended last before `work` began, or null.
  [[nodiscard]] const GpuWork* before(const GpuWork& work) const;
  /// The work that `work` most probably had to wait for, or null.
  [[nodiscard]] const GpuWork* blocker(const GpuWork& work) const;

 private:
  struct Neighbours {
    const GpuWork* previous = nullptr;
    const GpuWork* next = nullptr;
  };

  void examine(const Profile& profile, const Call& call);
  [[nodiscard]] bool finds_queue_full(const Call& call) const;
  [[nodiscard]] const GpuWork* last_to_end(TraceTime moment, const auto& fits) const;

  const Process* process_ = nullptr;
  std::vector<const GpuWork*> by_end_;
  /// When each launch was made, and when its work ended, both in ascending order.
  std::vector<TraceTime> launched_;
  std::vector<TraceTime> finished_;
  /// In the order of `Process::work`.
  std::vector<Neighbours> in_stream_;
  std::vector<Wait> waits_;
};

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
