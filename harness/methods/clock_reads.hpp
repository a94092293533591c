#pragma once

#include <cmath>
#include <ctime>

#include "kernels/cuda/owners.hpp"

namespace gputime {

[[nodiscard]] inline Nanoseconds time_by(clockid_t clock) {
  timespec now{};
  if (clock_gettime(clock, &now) != 0) [[unlikely]] {
    throw Unsupported("the kernel lacks a clock that gputime needs, such as CLOCK_MONOTONIC_RAW");
  }
  return std::chrono::seconds{now.tv_sec} + Nanoseconds{now.tv_nsec};
}

/// NTP neither steps nor slews this clock.
[[nodiscard]] inline Nanoseconds host_now() { return time_by(CLOCK_MONOTONIC_RAW); }

template <typename Action>
[[nodiscard]] Nanoseconds host_time(const Action& action) {
  const Nanoseconds start = host_now();
  action();
  return host_now() - start;
}

/// The mean time of `count` calls in a row, between only two reads of the clock.
[[nodiscard]] Nanoseconds host_time_each(int count, const auto& action) {
  const Nanoseconds start = host_now();
  for (int call = 0; call < count; ++call) {
    action();
  }
  return (host_now() - start) / count;
}

/// Does not sleep, because a thread that has slept launches slowly for a while.
inline void busy_wait(Nanoseconds duration) {
  const Nanoseconds end = host_now() + duration;
  while (host_now() < end) {
  }
}

inline void record_event(const Event& event, cudaStream_t stream) {
  CUDA_CHECK(cudaEventRecord(event.get(), stream));
}

/// Waits for `end`.
[[nodiscard]] inline Nanoseconds event_time(const Event& start, const Event& end) {
  CUDA_CHECK(cudaEventSynchronize(end.get()));
  float milliseconds = 0;
  CUDA_CHECK(cudaEventElapsedTime(&milliseconds, start.get(), end.get()));
  return Nanoseconds{std::llround(milliseconds * 1e6)};
}

}  // namespace gputime
