#pragma once

#include "harness/methods/clock_reads.hpp"
#include "harness/methods/timer.hpp"

namespace gputime {

class HostTimer final : public Timer {
 public:
  HostTimer(cudaStream_t stream, bool synced) : stream_(stream), synced_(synced) {}

  void time(const Launch& launch) override {
    const Nanoseconds reading = host_time([&] {
      launch();
      if (synced_) {
        CUDA_CHECK(cudaStreamSynchronize(stream_));
      }
    });
    CUDA_CHECK(cudaStreamSynchronize(stream_));
    readings.push_back(reading);
  }

 private:
  cudaStream_t stream_;
  bool synced_;
};

}  // namespace gputime
