#pragma once

#include <memory>
#include <vector>

#include "kernels/workload.hpp"

namespace gputime::benchmark {

/// A canonical kernel that writes its stamps to a new slot at each launch. The witnesses are read
/// after a timer has finished, so they belong to the launches that were timed, and the timer never
/// sees them.
class Subject {
 public:
  /// Loads the kernel by running it once.
  Subject(Workload workload, cudaStream_t housekeeping);

  /// Does nothing but launch, so it can be timed.
  void launch(cudaStream_t stream) {
    workload_.launch(stream, stamps_.data() + (launches_++ % slots) * stamps_each_);
  }

  /// Forgets all launches so far.
  void restart();
  /// The durations in ns of the latest launches since `restart`, oldest first.
  [[nodiscard]] std::vector<std::int64_t> witnesses() const;

 private:
  /// More launches than `measure` makes with all methods at their most samples.
  static constexpr std::size_t slots = 8192;

  Workload workload_;
  cudaStream_t housekeeping_;
  std::size_t stamps_each_;
  DeviceArray<device::Stamp> stamps_;
  std::size_t launches_ = 0;
};

}  // namespace gputime::benchmark
