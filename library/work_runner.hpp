#pragma once

#include <optional>

#include "gputime/gputime.hpp"
#include "harness/experiments/bench.hpp"

namespace gputime::own {

/// What the work or its set-up threw. This is not a std::exception, so that it is never taken for a
/// failure of a method.
struct WorkFailed {
  std::exception_ptr cause;
};

/// A user's work on a bench, with what surrounds each call of it.
class WorkRunner {
 public:
  /// `work` and `options` must outlive the runner.
  WorkRunner(const Work& work, const Options& options);
  WorkRunner(const WorkRunner&) = delete;
  WorkRunner& operator=(const WorkRunner&) = delete;
  /// Waits for the device: work that threw may have left kernels running on the caller's data.
  ~WorkRunner() { warn_of_cuda_error(cudaDeviceSynchronize(), "waiting for the work"); }

  [[nodiscard]] Bench& bench() { return bench_; }
  [[nodiscard]] const Options& options() const { return *options_; }

  /// Calls the work, and nothing else. Throws WorkFailed.
  void launch() const { call(*work_); }
  /// Waits for the device, runs the set-up, and then calls `queue_cache_state`.
  void prepare();
  /// Queues the L2 flush, if one was requested. All methods except gated events must wait for it
  /// before they take a sample.
  void queue_cache_state();

 private:
  void call(const Work& work) const;

  const Work* work_;
  const Options* options_;
  Bench bench_;
  std::optional<DeviceArray<std::uint8_t>> ballast_;
};

}  // namespace gputime::own
