#pragma once

#include <ctime>

#include "kernels/cuda/injection.hpp"
#include "kernels/cuda/owners.hpp"

namespace gputime {

/// CLOCK_MONOTONIC_RAW, which NTP neither steps nor slews.
[[nodiscard]] inline Nanoseconds host_now() {
  timespec now{};
  if (clock_gettime(CLOCK_MONOTONIC_RAW, &now) != 0) [[unlikely]] {
    throw Unsupported("the kernel has no CLOCK_MONOTONIC_RAW");
  }
  const Nanoseconds reading = std::chrono::seconds{now.tv_sec} + Nanoseconds{now.tv_nsec};
  if (injection::active()) [[unlikely]] {
    injection::delay_clock_read();
    return injection::bend(Clock::host, reading);
  }
  return reading;
}

template <typename Action>
[[nodiscard]] Nanoseconds host_time(const Action& action) {
  const Nanoseconds start = host_now();
  action();
  return host_now() - start;
}

/// Busy, because a thread that slept launches slowly for a while.
inline void busy_wait(Nanoseconds duration) {
  const Nanoseconds end = host_now() + duration;
  while (host_now() < end) {
  }
}

inline void record_event(const Event& event, cudaStream_t stream) {
  CUDA_CHECK(cudaEventRecord(event.get(), stream));
  if (injection::active()) [[unlikely]] {
    injection::delay_clock_read();
  }
}

/// Waits for `end`.
[[nodiscard]] Nanoseconds event_time(const Event& start, const Event& end);

/// Makes a synchronizing call whose return is being timed.
template <typename Call>
void timed_sync(const Call& synchronize) {
  if (!injected(Fault::early_sync)) [[likely]] {
    CUDA_CHECK(synchronize());
  }
  if (injected(Fault::late_sync)) [[unlikely]] {
    injection::stall(std::chrono::microseconds{400});
  }
}

}  // namespace gputime
