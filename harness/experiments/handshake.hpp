#pragma once

#include <vector>

#include "harness/experiments/bench.hpp"

namespace gputime {

/// One moment on two clocks.
struct Moment {
  /// The middle of the host's interval around the other clock's reading.
  Nanoseconds host;
  Nanoseconds other;
  /// The length of that interval. `host` is uncertain by at most half of it.
  Nanoseconds round_trip;
};

/// Asks a running kernel for %globaltimer through mapped memory, `count` times.
[[nodiscard]] std::vector<Moment> handshake(Bench& bench, unsigned count);

}  // namespace gputime
