#pragma once

#include <algorithm>
#include <cmath>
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

[[nodiscard]] inline Span enclosing(const std::vector<Span>& spans) {
  Span all{std::ranges::min(spans, {}, &Span::start).start,
           std::ranges::max(spans, {}, &Span::end).end};
  // Each SM has its own cycle counter, so the span's cycles come from the blocks' mean clock rate.
  double cycles = 0;
  double busy_ns = 0;
  for (const Span& span : spans) {
    cycles += static_cast<double>(span.cycles);
    busy_ns += static_cast<double>(span.duration().count());
  }
  all.cycles = busy_ns > 0
                   ? std::llround(cycles / busy_ns * static_cast<double>(all.duration().count()))
                   : std::ranges::max(spans, {}, &Span::cycles).cycles;
  return all;
}

/// The device memory that kernels stamp.
class WitnessBuffer {
 public:
  WitnessBuffer(std::size_t capacity, cudaStream_t stream) : stamps_(capacity), stream_(stream) {
    stamps_.fill_bytes(0, stream_);
  }

  [[nodiscard]] device::Stamp* stamps() const { return stamps_.data(); }

  /// Reads the first `count` stamps once the stream is idle, and clears them. Throws if one was not
  /// written, so that an earlier run's stamps are never mistaken for new ones.
  [[nodiscard]] std::vector<Span> take_each(unsigned count) {
    std::vector<Span> spans;
    for (const device::Stamp& stamp : stamps_.download(stream_, 0, count)) {
      if (stamp.start_ns == 0 && stamp.end_ns == 0 && stamp.cycles == 0) {
        throw std::runtime_error("a block left no witness: it had not run when its sync returned");
      }
      spans.push_back({Nanoseconds{stamp.start_ns}, Nanoseconds{stamp.end_ns},
                       static_cast<std::int64_t>(stamp.cycles)});
    }
    CUDA_CHECK(cudaMemsetAsync(stamps(), 0, count * sizeof(device::Stamp), stream_));
    CUDA_CHECK(cudaStreamSynchronize(stream_));
    return spans;
  }
  /// Like `take_each`, but returns one span from the earliest start to the latest end.
  [[nodiscard]] Span take(unsigned count = 1) { return enclosing(take_each(count)); }

 private:
  DeviceArray<device::Stamp> stamps_;
  cudaStream_t stream_;
};

}  // namespace gputime
