#pragma once

#include <vector>

#include "trace/analysis/trace.hpp"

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

}  // namespace gputime::trace
