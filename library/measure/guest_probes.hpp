#pragma once

// Helper kernels that only the library launches, in a user's process.

#include "kernels/device_types.hpp"

namespace gputime::device {

struct CycleCount {
  struct Tick {
    std::uint64_t ns;
    std::uint64_t cycle;
  };

  Tick start;
  Tick end;
  std::uint32_t sm;
};

/// Counts SM cycles for about `duration_ns`. Both ends are ticks of %globaltimer, so a coarse clock
/// costs no precision.
GPUTIME_KERNEL void count_cycles(std::uint64_t duration_ns, CycleCount* result);

/// Reads `words` words, a multiple of four, through the L2 cache.
GPUTIME_KERNEL void read_through_l2(std::uint32_t* data, std::size_t words);

/// Reads the words as lines that persist in the L2, which pushes out other such lines. The second
/// makes them ordinary lines again. Both do nothing before Ampere.
GPUTIME_KERNEL void read_persisting(std::uint32_t* data, std::size_t words);
GPUTIME_KERNEL void release_persisting(const std::uint32_t* data, std::size_t words);

}  // namespace gputime::device
