#pragma once

#include <exception>

#include "library/measure/guest_bench.hpp"
#include "library/measure/measuring_lock.hpp"

namespace gputime::own {

/// What the work or its set-up threw. This is not a std::exception, so that it is never taken for a
/// failure of a method.
struct WorkFailed {
  std::exception_ptr cause;
};

/// A user's work on a bench, with what surrounds each call of it. All must outlive the runner.
class WorkRunner {
 public:
  WorkRunner(MeasuringLock& lock, GuestBench& guest, const Work& work, std::string name)
      : lock_(&lock), guest_(&guest), work_(&work), name_(std::move(name)) {}

  [[nodiscard]] GuestBench& guest() const { return *guest_; }
  [[nodiscard]] Bench& bench() const { return guest_->bench(); }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Calls the work, and nothing else. Throws WorkFailed.
  void launch() const { call(*work_); }
  /// The same for the very first call, which may itself measure.
  void launch_first() const;
  /// Waits for the device, runs the set-up, and queues the L2 flush.
  void prepare() const;
  /// An untimed call, with its set-up and no flush. It does not wait for the work.
  void launch_untimed() const;

 private:
  void call(const Work& work) const;
  void run_set_up() const;

  MeasuringLock* lock_;
  GuestBench* guest_;
  const Work* work_;
  std::string name_;
};

}  // namespace gputime::own
