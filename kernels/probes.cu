#include "kernels/probes.hpp"
#include "kernels/witness.cuh"

namespace gputime::device {

__global__ void noop() {}

__global__ void reverse(float* values) {
  constexpr unsigned count = 320;
  __shared__ float staged[count];
  if (values != nullptr) {
    staged[threadIdx.x % count] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = staged[count - 1 - threadIdx.x % count];
  }
}

__global__ void seed_floats(float* array, std::size_t count, std::uint32_t seed) {
  for_each_index(count, [=](std::size_t index) { array[index] = seeded_value(seed, index); });
}

__global__ void seed_doubles(double* array, std::size_t count, std::uint32_t seed) {
  for_each_index(count, [=](std::size_t index) { array[index] = seeded_value(seed, index); });
}

__global__ void gate(GateFlags* flags, std::uint32_t ticket, std::uint64_t deadline_ns) {
  const Deadline deadline(deadline_ns);
  while (flags->released < ticket) {
    if (deadline.passed()) {
      flags->expired = ticket;
      __threadfence_system();
      return;
    }
  }
}

__global__ void answer_pings(Mailbox* mailbox, std::uint32_t pings, std::uint64_t deadline_ns) {
  const Deadline deadline(deadline_ns);
  for (std::uint32_t ping = 1; ping <= pings; ++ping) {
    while (mailbox->ping < ping) {
      if (deadline.passed()) {
        return;
      }
    }
    mailbox->answer = global_time_ns() | std::uint64_t{ping % 2} << Mailbox::parity_bit;
    __threadfence_system();
  }
}

__global__ void beacon(Beacon* flags, std::uint64_t duration_ns, Stamp* stamps) {
  const Witness witness(stamps);
  flags->started = 1;
  __threadfence_system();
  Deadline(duration_ns).wait();
  flags->finished = 1;
  __threadfence_system();
}

__global__ void delay(std::uint64_t duration_ns, Stamp* stamps) {
  const Witness witness(stamps);
  Deadline(duration_ns).wait();
}

__global__ void watch(std::uint64_t duration_ns, Watch* result) {
  const Deadline deadline(duration_ns);
  const std::uint64_t start_ns = global_time_ns();
  const long long start_cycle = clock64();
  std::uint64_t last_ns = start_ns;
  std::uint64_t largest_gap_ns = 0;
  for (bool done = false; !done;) {
    // Read after the test, so that a gap that runs past the deadline is seen.
    done = deadline.passed();
    const std::uint64_t now_ns = global_time_ns();
    if (now_ns > last_ns + largest_gap_ns) {
      largest_gap_ns = now_ns - last_ns;
    }
    last_ns = now_ns;
  }
  *result = {last_ns - start_ns, static_cast<std::uint64_t>(clock64() - start_cycle),
             largest_gap_ns};
}

__global__ void read_clock(std::uint64_t* readings_ns, unsigned count, Stamp* stamps) {
  const Witness witness(stamps);
  for (unsigned index = 0; index < count; ++index) {
    readings_ns[index] = global_time_ns();
  }
}

__global__ void canary(float* sink, Stamp* stamps) {
  const Witness witness(stamps);
  float value = threadIdx.x;
  for (int step = 0; step < 16384; ++step) {
    value = fmaf(value, 0.999F, 0.5F);
  }
  // The condition is never true. It stops the compiler from removing the loop.
  if (value < 0) {
    *sink = value;
  }
}

__global__ void count_launch(unsigned long long* counter) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    atomicAdd(counter, 1);
  }
}

}  // namespace gputime::device
