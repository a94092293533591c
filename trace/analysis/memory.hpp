#pragma once

#include <cstdint>
#include <map>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// Peak sizes in bytes. The three peaks may occur at different times. None of them includes the
/// memory that a context takes for itself.
struct MemoryPeaks {
  /// All memory that the program had allocated, including that from pools.
  std::uint64_t allocated = 0;
  std::uint64_t pool_used = 0;
  std::uint64_t pool_reserved = 0;
};

/// The key is the device number.
[[nodiscard]] std::map<std::uint32_t, MemoryPeaks> memory_peaks(const Process& process);

}  // namespace gputime::trace
