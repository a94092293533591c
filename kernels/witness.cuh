#pragma once

#include "kernels/deadline.cuh"
#include "kernels/device_types.hpp"

namespace gputime::device {

/// Stamps the block's start and, when it goes out of scope in all of the block's threads, its end.
/// Each block has its own slot, because atomics would lengthen the kernel. If `stamps` is null,
/// nothing is recorded.
class Witness {
 public:
  __device__ explicit Witness(Stamp* stamps) : stamps_(stamps) {
    if (stamps_ != nullptr && threadIdx.x == 0) {
      start_ns_ = global_time_ns();
      start_cycle_ = clock64();
    }
  }
  __device__ ~Witness() {
    if (stamps_ != nullptr) {
      __syncthreads();
      if (threadIdx.x == 0) {
        const std::uint64_t cycles = clock64() - start_cycle_;
        stamps_[blockIdx.x] = {start_ns_, global_time_ns(), cycles};
      }
    }
  }

 private:
  Stamp* stamps_;
  std::uint64_t start_ns_ = 0;
  long long start_cycle_ = 0;
};

/// Calls `body(index)` once for each index below `count`, over the whole grid.
template <typename Body>
__device__ void for_each_index(std::size_t count, const Body& body) {
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; index < count;
       index += stride) {
    body(index);
  }
}

template <typename Value>
__device__ Value warp_sum(Value value) {
  for (unsigned distance = warp_threads / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffffU, value, distance);
  }
  return value;
}

__device__ inline void fill_lattice(Complex* sites, Lattice lattice) {
  for_each_index(lattice.sites(), [&](std::size_t site) {
    float2 value;
    sincospif(lattice.phase(site), &value.y, &value.x);
    reinterpret_cast<float2*>(sites)[site] = value;
  });
}

}  // namespace gputime::device
