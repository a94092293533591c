#include "kernels/deadline.cuh"
#include "kernels/observer.hpp"

namespace gputime::device {

__device__ inline std::uint64_t done_in(const Cells& cells) {
  const auto is_done = [&](unsigned index) {
    const unsigned word = min(index, cells.count - 1) * cells.stride;
    return (cells.on_device[word] | cells.on_host[word]) != 0 && index < cells.count;
  };
  const bool low = is_done(threadIdx.x);
  const bool high = is_done(threadIdx.x + 32);
  return __ballot_sync(~0U, low) | std::uint64_t{__ballot_sync(~0U, high)} << 32U;
}

__device__ inline void observe(const Observation& task) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  if (blockIdx.x != 0) {
    return;
  }
  Sighting seen{};
  seen.start_ns = global_time_ns();
  seen.done_at_start = seen.done_at_end = done_in(task.cells);
  const Deadline deadline(task.deadline_ns);
  if (threadIdx.x == 0) {
    if (task.allocation != nullptr) {
      *task.allocation = task.index;
    }
    while (task.released != nullptr && *task.released <= task.index && seen.expired == 0) {
      // The host may have released it while the GPU ran another process.
      seen.expired = deadline.passed() && *task.released <= task.index;
    }
    Deadline(task.spin_ns).wait();
    seen.overwritten = task.allocation != nullptr && *task.allocation != task.index;
  }
  __syncwarp();
  while ((task.awaited & ~seen.done_at_end) != 0 && !__any_sync(~0U, deadline.passed())) {
    seen.done_at_end = done_in(task.cells);
  }
  if (task.finishes) {
    for (unsigned index = threadIdx.x; index < task.cells.count; index += 32) {
      task.cells.on_device[index * task.cells.stride] = 0;
    }
    __threadfence();
    __syncwarp();
  } else if (task.released != nullptr || task.spin_ns != 0) {
    seen.done_at_end = done_in(task.cells);
  }
  if (threadIdx.x == 0) {
    seen.end_ns = global_time_ns();
    *task.sighting = seen;
    __threadfence_system();
    task.cells.on_host[task.index * task.cells.stride] = 1;
  }
}

}  // namespace gputime::device

__global__ void observe_0(gputime::device::Observation task) { observe(task); }
__global__ void observe_1(gputime::device::Observation task) { observe(task); }
__global__ void observe_2(gputime::device::Observation task) { observe(task); }
__global__ void observe_3(gputime::device::Observation task) { observe(task); }
__global__ void observe_nothing() {}
