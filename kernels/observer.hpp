#pragma once

// Reproducers contain this file and observer.cu, the kernels of generated programs.

#include "kernels/device_types.hpp"

namespace gputime::device {

/// What a kernel saw. Bit n of a mask is set if operation n was done.
struct Sighting {
  std::uint64_t done_at_start;
  std::uint64_t done_at_end;
  std::uint64_t start_ns;
  std::uint64_t end_ns;
  std::uint32_t expired;
  std::uint32_t overwritten;
};

/// Each operation has a cell on the device and one on the host, and is done once either is not 0.
struct Cells {
  volatile std::uint32_t* on_device;
  volatile std::uint32_t* on_host;
  /// In words.
  unsigned stride;
  unsigned count;
};

struct Observation {
  Cells cells;
  unsigned index;
  Sighting* sighting;
  /// If not null, the kernel is held until this is above `index`.
  const volatile std::uint32_t* released;
  std::uint64_t deadline_ns;
  std::uint64_t spin_ns;
  /// If not null, memory that no other work may touch while the kernel runs.
  volatile std::uint32_t* allocation;
  /// A program's last kernel waits for these operations, and then clears the device's cells.
  bool finishes;
  std::uint64_t awaited;
};

}  // namespace gputime::device

// Each is launched with blocks of one warp. They differ only in name.
extern "C" {
GPUTIME_KERNEL void observe_0(gputime::device::Observation task);
GPUTIME_KERNEL void observe_1(gputime::device::Observation task);
GPUTIME_KERNEL void observe_2(gputime::device::Observation task);
GPUTIME_KERNEL void observe_3(gputime::device::Observation task);
GPUTIME_KERNEL void observe_nothing();
}
