#pragma once

#include "kernels/global_time.cuh"

namespace gputime::device {

/// Ends a wait even if %globaltimer, which is under test, has stopped.
class Deadline {
 public:
  __device__ explicit Deadline(std::uint64_t duration_ns) {
    end_ns_ = global_time_ns() + duration_ns;
    end_cycle_ = clock64() + static_cast<long long>(duration_ns) * max_cycles_per_ns + slack;
  }

  [[nodiscard]] __device__ bool passed() const {
    return global_time_ns() >= end_ns_ || clock64() >= end_cycle_;
  }
  __device__ void wait() const {
    while (!passed()) {
    }
  }

 private:
  static constexpr long long max_cycles_per_ns = 8;
  static constexpr long long slack = 1'000'000;

  std::uint64_t end_ns_;
  long long end_cycle_;
};

}  // namespace gputime::device
