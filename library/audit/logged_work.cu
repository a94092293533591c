#include "kernels/witness.cuh"
#include "library/audit/logged_work.hpp"

namespace gputime::device {
namespace {

/// The witness of a kernel of one thread. The slot arrives while the kernel works.
class LoggedRun {
 public:
  __device__ LoggedRun(WitnessLog log, LaunchTag tag)
      : entries_(log.entries),
        tag_(tag),
        start_ns_(global_time_ns()),
        slot_(atomicAdd(log.count, 1)) {}
  __device__ ~LoggedRun() {
    if (slot_ < WitnessLog::capacity) {
      entries_[slot_] = {tag_, start_ns_, global_time_ns()};
    }
  }

 private:
  LogEntry* entries_;
  LaunchTag tag_;
  std::uint64_t start_ns_;
  unsigned slot_;
};

}  // namespace

__global__ void logged_spin(WitnessLog log, LaunchTag tag, std::uint64_t duration_ns,
                            Dependency role) {
  const LoggedRun run(log, tag);
#if __CUDA_ARCH__ >= 900
  if (role == Dependency::primary) {
    cudaTriggerProgrammaticLaunchCompletion();
  } else if (role == Dependency::dependent) {
    cudaGridDependencySynchronize();
  }
#endif
  Deadline(duration_ns).wait();
}

__global__ void logged_chase(WitnessLog log, LaunchTag tag, std::uint32_t* zeros) {
  constexpr unsigned stride = 128;
  constexpr unsigned end = 1024 * stride;
  const LoggedRun run(log, tag);
  unsigned index = 0;
  while (index < end) {
    index += stride + __ldcg(zeros + index);
  }
  // The condition is never true. It stops the compiler from removing the loop.
  if (index != end) {
    *zeros = 0;
  }
}

}  // namespace gputime::device
