#include "harness/methods/clock_reads.hpp"

#include <cmath>

namespace gputime {

Nanoseconds event_time(const Event& start, const Event& end) {
  CUDA_CHECK(cudaEventSynchronize(end.get()));
  float milliseconds = 0;
  CUDA_CHECK(cudaEventElapsedTime(&milliseconds, start.get(), end.get()));
  return Nanoseconds{std::llround(milliseconds * 1e6)};
}

}  // namespace gputime
