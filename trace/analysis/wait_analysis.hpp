#pragma once

#include <vector>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

struct Profile;

/// A call that could not go on until earlier work had ended.
struct Wait {
  const Call* call = nullptr;
  const GpuWork* last = nullptr;
  /// Whether it returned with earlier work still queued, as it does once a full queue has room.
  bool left_work_queued = false;
};

/// Who waited for what. CUPTI does not record that, so it is read from the times.
class WaitAnalysis {
 public:
  WaitAnalysis() = default;
  /// Needs the profile's roles.
  explicit WaitAnalysis(const Profile& profile);

  /// In the order of `Process::calls`.
  [[nodiscard]] const std::vector<Wait>& waits() const { return waits_; }
  /// The part of a call that followed its wait, if it had one.
  [[nodiscard]] TimeInterval after_wait(const Call& call) const;
  /// The work on the same GPU that ended last before this began, or null.
  [[nodiscard]] const GpuWork* before(const GpuWork& work) const;
  /// The work that this had to follow, as far as can be told, or null.
  [[nodiscard]] const GpuWork* blocker(const GpuWork& work) const;

 private:
  struct Neighbours {
    const GpuWork* previous = nullptr;
    const GpuWork* next = nullptr;
  };

  void examine(const Profile& profile, const Call& call);
  [[nodiscard]] const GpuWork* last_to_end(TraceTime moment, const auto& fits) const;
  [[nodiscard]] const Neighbours& in_stream(const GpuWork& work) const;

  const Process* process_ = nullptr;
  std::vector<const GpuWork*> by_end_;
  /// In the order of `Process::work`.
  std::vector<Neighbours> in_stream_;
  std::vector<Wait> waits_;
};

}  // namespace gputime::trace
