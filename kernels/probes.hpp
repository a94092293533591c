#pragma once

// The harness's helper kernels. They have their own module, so launching them loads no workload's
// module, and every workload stays cold.

#include <cuda_runtime_api.h>

#include "kernels/device_types.hpp"

namespace gputime::device {

// These structures are in mapped host memory, and both sides poll them.

struct GateFlags {
  /// The gate with this ticket, and all before it, may open.
  volatile std::uint32_t released;
  /// The ticket of the last gate that reached its deadline.
  volatile std::uint32_t expired;
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
struct Mailbox {
  // On cache lines of their own, so that polling one does not hold up a write to the other.
  alignas(128) volatile std::uint32_t ping;
  /// The time, with the ping's parity in the top bit. Each side writes only one word, so nothing
  /// depends on the order of two stores or two loads, which an Arm host does not keep.
  alignas(128) volatile std::uint64_t answer;

  static constexpr unsigned parity_bit = 63;
  [[nodiscard]] bool has_answered(std::uint32_t number) const {
    return answer >> parity_bit == number % 2;
  }
  [[nodiscard]] std::uint64_t time_ns() const { return answer & ~(std::uint64_t{1} << parity_bit); }
};

struct Beacon {
  volatile std::uint32_t started;
  volatile std::uint32_t finished;
};

/// What one thread saw when it read %globaltimer in a loop.
struct Watch {
  std::uint64_t elapsed_ns;
  std::uint64_t cycles;
  std::uint64_t largest_gap_ns;
};

GPUTIME_KERNEL void noop();
/// Has static shared memory. Does nothing with a null pointer.
GPUTIME_KERNEL void reverse(float* values);
GPUTIME_KERNEL void seed_floats(float* array, std::size_t count, std::uint32_t seed);
GPUTIME_KERNEL void seed_doubles(double* array, std::size_t count, std::uint32_t seed);

/// Holds its stream until the host releases `ticket`.
GPUTIME_KERNEL void gate(GateFlags* flags, std::uint32_t ticket, std::uint64_t deadline_ns);
/// Answers pings 1 to `pings` with the time.
GPUTIME_KERNEL void answer_pings(Mailbox* mailbox, std::uint32_t pings, std::uint64_t deadline_ns);
/// Spins for `duration_ns`, and tells the host when it starts and finishes.
GPUTIME_KERNEL void beacon(Beacon* flags, std::uint64_t duration_ns, Stamp* stamps);
/// Spins for `duration_ns`.
GPUTIME_KERNEL void delay(std::uint64_t duration_ns, Stamp* stamps);
GPUTIME_KERNEL void watch(std::uint64_t duration_ns, Watch* result);
/// Stores `count` successive readings of %globaltimer.
GPUTIME_KERNEL void read_clock(std::uint64_t* readings_ns, unsigned count, Stamp* stamps);
/// A fixed amount of arithmetic for every block.
GPUTIME_KERNEL void canary(float* sink, Stamp* stamps);
/// Adds one for each launch, whatever its shape.
GPUTIME_KERNEL void count_launch(unsigned long long* counter);

#if CUDART_VERSION >= 12040
#define GPUTIME_HAS_WHILE_NODES 1
/// The body of a graph's while node: waits, counts itself, and ends the loop every `passes`.
/// In a module of its own, which only drivers that know conditional nodes ever load.
GPUTIME_KERNEL void loop_body(cudaGraphConditionalHandle loop, unsigned passes,
                              std::uint64_t duration_ns, unsigned long long* counter,
                              Stamp* stamps);
#endif

}  // namespace gputime::device
