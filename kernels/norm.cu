#include "kernels/witness.cuh"

namespace gputime::device {

namespace {

/// The result is valid in the block's first thread.
__device__ double block_sum(double value) {
  constexpr unsigned warps = block_threads / warp_threads;
  __shared__ double warp_sums[warps];
  value = warp_sum(value);
  if (threadIdx.x % warp_threads == 0) {
    warp_sums[threadIdx.x / warp_threads] = value;
  }
  __syncthreads();
  return warp_sum(threadIdx.x < warps ? warp_sums[threadIdx.x] : 0.0);
}

}  // namespace

__global__ void norm_squares(const double* matrix, std::size_t count, double* partial_sums,
                             Stamp* stamps) {
  const Witness witness(stamps);
  double sum = 0;
  for_each_index(count, [&](std::size_t index) { sum += matrix[index] * matrix[index]; });
  sum = block_sum(sum);
  if (threadIdx.x == 0) {
    partial_sums[blockIdx.x] = sum;
  }
}

__global__ void norm_root(const double* partial_sums, std::size_t count, double* norm,
                          Stamp* stamps) {
  const Witness witness(stamps);
  double sum = 0;
  for_each_index(count, [&](std::size_t index) { sum += partial_sums[index]; });
  sum = block_sum(sum);
  if (threadIdx.x == 0) {
    *norm = sqrt(sum);
  }
}

}  // namespace gputime::device
