#pragma once

// The kernels that an audit gives to somebody's timer. The timer decides how often they run, and
// may replay them from a graph, so each run appends its own witness to a log.

#include "kernels/device_types.hpp"

namespace gputime::device {

/// Which launch a kernel came from. A graph's replays repeat it.
struct LaunchTag {
  std::uint32_t trial;
  std::uint32_t call;
  /// The kernel's place within the call.
  std::uint32_t part;
};

struct LogEntry {
  LaunchTag tag;
  std::uint64_t start_ns;
  std::uint64_t end_ns;
};

struct WitnessLog {
  /// Once it is full, further runs are not logged.
  static constexpr unsigned capacity = 1U << 18U;

  LogEntry* entries;
  unsigned* count;
};

/// A kernel's role in a programmatic dependent launch.
enum class Dependency : std::uint8_t { none, primary, dependent };

/// Spins for `duration_ns`. A dependent kernel starts to count once its primary has ended.
GPUTIME_KERNEL void logged_spin(WitnessLog log, LaunchTag tag, std::uint64_t duration_ns,
                                Dependency role);

/// Loads 1,024 words of `zeros`, which are 512 bytes apart, one after the other. So it takes about
/// twice as long if they are not in the L2 cache.
GPUTIME_KERNEL void logged_chase(WitnessLog log, LaunchTag tag, std::uint32_t* zeros);

}  // namespace gputime::device
