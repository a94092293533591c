#pragma once

#include <gmock/gmock.h>

#include <cmath>

#include "gputime/gputime.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/probes.hpp"
#include "library/measure/judging/interpretation.hpp"
#include "tests/support/on_gpu.hpp"

namespace gputime::test {

inline void spin(Nanoseconds duration, cudaStream_t stream) {
  launch_kernel(device::delay, {}, stream, duration.count(), nullptr);
}

inline Work spinning(Nanoseconds duration) {
  return [duration](cudaStream_t stream) { spin(duration, stream); };
}

/// The names of the notices about what the work does. The others are up to the clocks and the host.
inline std::vector<std::string_view> notices_of(const Timings& timings) {
  std::vector<std::string_view> names;
  for (const Notice& notice : timings.notices) {
    if (notice.kind != Notice::Kind::unsteady && notice.kind != Notice::Kind::methods_disagree &&
        notice.kind != Notice::Kind::clock_moved && notice.kind != Notice::Kind::host_bound) {
      names.push_back(name(notice.kind));
    }
  }
  return names;
}

/// Whether the time is that of a spin, within its own uncertainty and the slack.
inline testing::AssertionResult takes(const std::optional<Calibrated>& found, Microseconds duration,
                                      Microseconds slack = {}) {
  // A spin outlasts its duration by its last read of the clock: by 88 ns in the recordings.
  constexpr Microseconds overshoot{0.1};
  if (!found) {
    return testing::AssertionFailure() << "there is no calibrated time";
  }
  return testing::AssertionResult{std::chrono::abs(found->time - duration) <=
                                  found->uncertainty + overshoot + slack}
         << found->time.count() << " ± " << found->uncertainty.count() << " µs for "
         << duration.count() << " µs";
}

}  // namespace gputime::test
