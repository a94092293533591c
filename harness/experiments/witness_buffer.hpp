#pragma once

#include <vector>

#include "kernels/cuda/owners.hpp"
#include "kernels/device_types.hpp"

namespace gputime {

/// When work ran, by the GPU's own clock.
struct Span {
  Nanoseconds start;
  Nanoseconds end;
  /// SM cycles from start to end, if the span comes from a witness.
  std::int64_t cycles = 0;

  [[nodiscard]] Nanoseconds duration() const { return end - start; }
};

/// The device memory that kernels stamp.
class WitnessBuffer {
 public:
  WitnessBuffer(std::size_t capacity, cudaStream_t stream);

  [[nodiscard]] device::Stamp* stamps() const { return stamps_.data(); }

  /// Reads the first `count` stamps once the stream is idle, and clears them. Throws if one was not
  /// written, so that an earlier run's stamps are never mistaken for new ones.
  [[nodiscard]] std::vector<Span> take_each(unsigned count);
  /// Like `take_each`, but returns one span from the earliest start to the latest end.
  [[nodiscard]] Span take(unsigned count = 1);

 private:
  DeviceArray<device::Stamp> stamps_;
  cudaStream_t stream_;
};

[[nodiscard]] Span enclosing(const std::vector<Span>& spans);

}  // namespace gputime
