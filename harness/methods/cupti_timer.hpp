#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "harness/cupti/tracer.hpp"
#include "harness/methods/timer.hpp"
#include "kernels/cuda/cuda_check.hpp"

namespace gputime {

/// Reads from the start of a launch's first piece of GPU work to the end of its last.
class CuptiTimer final : public Timer {
 public:
  /// If `kernels` says how many a launch runs, CUPTI must give a record of each. Otherwise the
  /// readings span all kernels, copies and memsets that any thread queues during the launch.
  CuptiTimer(cudaStream_t stream, std::optional<unsigned> kernels, bool serial)
      : stream_(stream), kernels_(kernels), tracer_({.serial = serial, .transfers = !kernels}) {}

  void time(const Launch& launch) override {
    {
      const cupti::Tag tag(tags_);
      if (kernels_) {
        launch();
      } else {
        const Nanoseconds start = cupti::now();
        launch();
        launches_.push_back({tags_, start, cupti::now()});
      }
      ++tags_;
    }
    CUDA_CHECK(cudaStreamSynchronize(stream_));
  }

  std::vector<Nanoseconds> finish() override {
    cupti::ActivityLog log = tracer_.stop();
    if (!kernels_) {
      log.tag_other_threads(launches_);
      log.drop_refused_work();
    }
    // The records of known kernels are evidence: a reversed one must reach the checks as a reading.
    const auto work =
        kernels_ ? log.by_tag(cupti::Activity::Kind::kernel, tags_) : log.work_by_tag(tags_);

    for (std::size_t tag = cupti::untimed_tag + 1; tag < tags_; ++tag) {
      const std::size_t count = work[tag].size();
      if (kernels_ && count != *kernels_) {
        throw cupti::LostRecords(fmt::format("CUPTI gave {} kernel records for sample {}, not {}",
                                             count, tag, *kernels_));
      }
      if (count == 0) {
        throw Unsupported("CUPTI saw no GPU work in a call");
      }
      if (!std::ranges::all_of(work[tag], &cupti::Activity::is_timed)) {
        throw cupti::LostRecords(fmt::format("CUPTI gave no times for sample {}", tag));
      }

      saw_other_gpu = saw_other_gpu || (!kernels_ && log.ran_elsewhere(work[tag]));
      readings.push_back(cupti::span_of(work[tag]));
      gaps.push_back(cupti::gaps_in(work[tag]));
    }
    return readings;
  }

 private:
  cudaStream_t stream_;
  std::optional<unsigned> kernels_;
  cupti::Tracer tracer_;
  cupti::Tag between_samples_{cupti::untimed_tag};
  std::size_t tags_ = cupti::untimed_tag + 1;
  std::vector<cupti::TaggedTime> launches_;
};

}  // namespace gputime
