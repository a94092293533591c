#pragma once

// Shared by host and device code, so it must compile as C++17.

#include <cstdint>

namespace gputime::fault_library {

/// How the kernels of altered_kernels.cu differ from the true ones.
struct Alteration {
  /// Each block really runs longer: by this share of its time, and then by `extra_ns`.
  float extra_share = 0;
  std::uint32_t extra_ns = 0;
  /// Each read of %globaltimer really takes this long.
  std::uint32_t read_cost_ns = 0;
  /// %globaltimer is rounded down to this step, which is a power of two.
  std::uint32_t step_ns = 0;
  /// %globaltimer reads this much later.
  std::uint32_t late_ns = 0;
  /// One read of %globaltimer in a hundred is this much earlier.
  std::uint32_t step_back_ns = 0;
  /// The SM's cycle counter counts once in so many cycles.
  std::uint32_t cycles_per_count = 1;
};

}  // namespace gputime::fault_library
