#pragma once

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/owners.hpp"
#include "kernels/probes.hpp"

namespace gputime {

/// Counts kernels on the device, so that CUPTI is not compared with the host's count alone.
class LaunchCounter {
 public:
  explicit LaunchCounter(cudaStream_t stream) : stream_(stream) {
    count_.fill_bytes(0, stream_);
    CUDA_CHECK(cudaStreamSynchronize(stream_));
  }

  [[nodiscard]] unsigned long long* address() const { return count_.data(); }
  void launch(unsigned blocks, cudaStream_t stream) const {
    launch_kernel(device::count_launch, {blocks, 1}, stream, address());
  }
  [[nodiscard]] std::int64_t read() const {
    return static_cast<std::int64_t>(count_.download(stream_).front());
  }

 private:
  cudaStream_t stream_;
  DeviceArray<unsigned long long> count_{1};
};

}  // namespace gputime
