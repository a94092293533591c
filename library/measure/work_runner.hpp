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

/// Throws WorkFailed, with the error that the caller is to get.
[[noreturn]] inline void refuse_other_gpu() {
  // NOLINTNEXTLINE(hicpp-exception-baseclass)
  throw WorkFailed{std::make_exception_ptr(std::invalid_argument(
      "gputime: the work runs on another GPU than the current one, where it would not be timed "
      "whole. Make its GPU current, as torch.cuda.device and cudaSetDevice do"))};
}

/// A user's work on a bench, with what surrounds each call of it. All must outlive the runner.
class WorkRunner {
 public:
  WorkRunner(MeasuringLock& lock, GuestBench& guest, const Work& work, std::string name)
      : lock_(&lock), guest_(&guest), work_(&work), name_(std::move(name)) {}

  [[nodiscard]] GuestBench& guest() const { return *guest_; }
  [[nodiscard]] Bench& bench() const { return guest_->bench(); }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// How often the work has been called.
  [[nodiscard]] int calls() const { return calls_; }
  /// Whether one call is too long for cold caches or a cold timer to show in it.
  [[nodiscard]] bool is_long() const { return pace > 2ms; }
  /// A hurried caller cannot spare a call to try a gate that so much host work seldom fits behind.
  [[nodiscard]] bool skips_the_gate() const { return guest().options().hurry && queuing > 40ms; }

  /// Calls the work, and returns once it is all launched. Throws WorkFailed.
  void launch() const {
    launch_ahead();
    await_launches();
  }
  /// Calls the work, which may not have launched yet. A loop awaits its launches only at its end.
  void launch_ahead() const {
    ++calls_;
    lock_->later_call([&] { call(*work_); });
  }
  void await_launches() const {
    if (guest_->await_launches) {
      lock_->later_call([&] { call(guest_->await_launches); });
    }
  }
  /// `launch` for the very first call, which may itself measure. Returns how long it then had to
  /// wait for another thread's measurement.
  [[nodiscard]] Nanoseconds launch_first() const {
    ++calls_;
    const Nanoseconds waited = lock_->first_call([&] { call(*work_); });
    await_launches();
    return waited;
  }
  /// Waits for the device, runs the set-up, and queues the L2 flush.
  void prepare() const {
    run_set_up();
    guest_->queue_cache_state();
  }
  /// An untimed call, with its set-up and no flush. It does not wait for the work.
  void launch_untimed() const {
    if (guest_->options().set_up) {
      run_set_up();
    }
    launch();
  }

  /// Waits for the device, and runs the set-up if there is one.
  void run_set_up() const {
    // Work on other streams must not overlap the set-up.
    CUDA_CHECK(cudaDeviceSynchronize());
    if (const Work& set_up = guest_->options().set_up) {
      lock_->later_call([&] { call(set_up); });
      await_launches();
      CUDA_CHECK(cudaDeviceSynchronize());
    }
  }

  /// Roughly what a call costs in a loop, and the host's time in it. The first calls show them.
  Nanoseconds pace{};
  Nanoseconds queuing{};

 private:
  void call(const Work& work) const {
    try {
      work(bench().stream());
    } catch (const std::exception&) {
      throw WorkFailed{std::current_exception()};
    }
  }

  MeasuringLock* lock_;
  GuestBench* guest_;
  const Work* work_;
  std::string name_;
  mutable int calls_ = 0;
};

}  // namespace gputime::own
