#include <fmt/format.h>

#include <algorithm>

#include "harness/cupti/tracer.hpp"
#include "harness/methods/timer.hpp"

namespace gputime {
namespace {

/// Reads from the start of a launch's first kernel to the end of its last.
class CuptiTimer final : public Timer {
 public:
  CuptiTimer(const TimerSetup& setup, bool serial) : setup_(setup), tracer_({.serial = serial}) {}

  void time(const Launch& launch) override {
    {
      const cupti::Tag tag(samples_++);
      launch();
    }
    CUDA_CHECK(cudaStreamSynchronize(setup_.stream));
  }

  std::vector<Nanoseconds> finish() override {
    const auto kernels = tracer_.stop().by_tag(cupti::Activity::Kind::kernel, samples_);
    std::vector<Nanoseconds> readings;
    for (std::size_t sample = 0; sample < samples_; ++sample) {
      if (kernels[sample].size() != setup_.kernels) {
        throw std::runtime_error(fmt::format("CUPTI gave {} kernel records for sample {}, not {}",
                                             kernels[sample].size(), sample, setup_.kernels));
      }
      if (!std::ranges::all_of(kernels[sample], &cupti::Activity::is_timed)) {
        throw std::runtime_error(fmt::format("CUPTI gave no times for sample {}", sample));
      }
      readings.push_back(cupti::span_of(kernels[sample]));
    }
    return readings;
  }

 private:
  TimerSetup setup_;
  cupti::Tracer tracer_;
  std::size_t samples_ = 0;
};

}  // namespace

std::unique_ptr<Timer> make_cupti_timer(const TimerSetup& setup, bool serial) {
  return std::make_unique<CuptiTimer>(setup, serial);
}

}  // namespace gputime
