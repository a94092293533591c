#include "benchmarks/native/subject.hpp"

#include <algorithm>
#include <span>

namespace gputime::benchmark {

Subject::Subject(Workload workload, cudaStream_t housekeeping)
    : workload_(std::move(workload)),
      housekeeping_(housekeeping),
      stamps_each_(workload_.stamp_count),
      stamps_(slots * stamps_each_) {
  launch(housekeeping_);
  restart();
}

void Subject::restart() {
  CUDA_CHECK(cudaDeviceSynchronize());
  stamps_.fill_bytes(0, housekeeping_);
  CUDA_CHECK(cudaStreamSynchronize(housekeeping_));
  launches_ = 0;
}

std::vector<std::int64_t> Subject::witnesses() const {
  CUDA_CHECK(cudaDeviceSynchronize());
  const std::size_t kept = std::min(launches_, slots);
  const std::vector<device::Stamp> stamps = stamps_.download(housekeeping_, 0, kept * stamps_each_);
  std::vector<std::int64_t> durations;
  for (std::size_t launch = launches_ - kept; launch < launches_; ++launch) {
    const auto blocks = std::span{stamps}.subspan((launch % slots) * stamps_each_, stamps_each_);
    const std::uint64_t start = std::ranges::min(blocks, {}, &device::Stamp::start_ns).start_ns;
    const std::uint64_t end = std::ranges::max(blocks, {}, &device::Stamp::end_ns).end_ns;
    if (start == 0) {
      throw std::runtime_error("a block left no witness: its launch has not run");
    }
    durations.push_back(static_cast<std::int64_t>(end - start));
  }
  return durations;
}

}  // namespace gputime::benchmark
