// A second build of the project's kernels, whose clock and witness are changed by an Alteration.
// The fault library launches these in place of the original kernels.

#include "harness/faults/alteration.hpp"

#define global_time_ns true_time_ns
#include "kernels/global_time.cuh"
#undef global_time_ns

extern "C" {
__constant__ gputime::fault_library::Alteration alteration;
}

namespace gputime::device {

__device__ inline void wait_truly(std::uint64_t duration_ns) {
  // The cycle limit ends the wait if %globaltimer has stopped. No GPU runs as fast as 8 GHz.
  const long long last_cycle = clock64() + 8 * static_cast<long long>(duration_ns) + 10'000;
  const std::uint64_t end_ns = true_time_ns() + duration_ns;
  while (true_time_ns() < end_ns && clock64() < last_cycle) {
  }
}

__device__ inline std::uint64_t global_time_ns() {
  if (alteration.read_cost_ns != 0) {
    wait_truly(alteration.read_cost_ns);
  }
  std::uint64_t now = true_time_ns() + alteration.late_ns;
  if (alteration.step_ns != 0) {
    now &= ~std::uint64_t{alteration.step_ns - 1};
  }
  // A hash of the cycle counter, so that a loop of fixed length cannot stay out of phase with it.
  if (alteration.step_back_ns != 0 &&
      (static_cast<std::uint32_t>(clock64()) * 0x9e3779b1U >> 16U) % 100 == 0) {
    now -= alteration.step_back_ns;
  }
  return now;
}

__device__ inline long long altered_cycles() {
  return alteration.cycles_per_count == 1 ? clock64() : clock64() / alteration.cycles_per_count;
}

}  // namespace gputime::device

#define clock64 altered_cycles
#include "kernels/witness.cuh"

namespace gputime::device {

/// Keeps the block running after its work is done, and before the true witness stamps its end.
class SlowedWitness : Witness {
 public:
  __device__ explicit SlowedWitness(Stamp* stamps) : Witness(stamps) {
    if (threadIdx.x == 0) {
      start_ns() = true_time_ns();
    }
  }
  __device__ ~SlowedWitness() {
    __syncthreads();
    if (threadIdx.x == 0) {
      const auto elapsed_ns = static_cast<float>(true_time_ns() - start_ns());
      wait_truly(static_cast<std::uint64_t>(elapsed_ns * alteration.extra_share) +
                 alteration.extra_ns);
    }
  }

 private:
  /// In shared memory, because more registers would let fewer blocks run at once.
  __device__ static std::uint64_t& start_ns() {
    __shared__ std::uint64_t start;
    return start;
  }
};

}  // namespace gputime::device

#define Witness SlowedWitness
#include "kernel_sources.inc"

extern "C" __global__ void occupy(std::uint64_t duration_ns) {
  gputime::device::wait_truly(duration_ns);
}
