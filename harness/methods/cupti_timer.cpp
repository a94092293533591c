#include <fmt/format.h>

#include <algorithm>

#include "harness/cupti/tracer.hpp"
#include "harness/methods/timer.hpp"

namespace gputime {
namespace {

/// Reads from the start of a launch's first piece of GPU work to the end of its last.
class CuptiTimer final : public Timer {
 public:
  CuptiTimer(const TimerSetup& setup, bool serial)
      : setup_(setup), tracer_({.serial = serial, .transfers = !setup.kernels}) {}

  void time(const Launch& launch) override {
    {
      const cupti::Tag tag(tags_);
      if (setup_.kernels) {
        launch();
      } else {
        const Nanoseconds start = cupti::now();
        launch();
        launches_.push_back({tags_, start, cupti::now()});
      }
      ++tags_;
    }
    CUDA_CHECK(cudaStreamSynchronize(setup_.stream));
  }

  std::vector<Nanoseconds> finish() override {
    cupti::ActivityLog log = tracer_.stop();
    if (!setup_.kernels) {
      log.tag_other_threads(launches_);
      log.drop_refused_work();
    }
    // The records of known kernels are evidence: a reversed one must reach the checks as a reading.
    const auto work =
        setup_.kernels ? log.by_tag(cupti::Activity::Kind::kernel, tags_) : log.work_by_tag(tags_);

    for (std::size_t tag = cupti::untimed_tag + 1; tag < tags_; ++tag) {
      const std::size_t count = work[tag].size();
      if (setup_.kernels && count != *setup_.kernels) {
        throw cupti::LostRecords(fmt::format("CUPTI gave {} kernel records for sample {}, not {}",
                                             count, tag, *setup_.kernels));
      }
      if (count == 0) {
        throw Unsupported("CUPTI saw no GPU work in a call");
      }
      if (!std::ranges::all_of(work[tag], &cupti::Activity::is_timed)) {
        throw cupti::LostRecords(fmt::format("CUPTI gave no times for sample {}", tag));
      }
      parts.push_back(count);
      readings.push_back(cupti::span_of(work[tag]));
      gaps.push_back(cupti::gaps_in(work[tag]));
    }
    return readings;
  }

 private:
  TimerSetup setup_;
  cupti::Tracer tracer_;
  cupti::Tag between_samples_{cupti::untimed_tag};
  std::size_t tags_ = cupti::untimed_tag + 1;
  std::vector<cupti::TaggedTime> launches_;
};

}  // namespace

std::unique_ptr<Timer> make_cupti_timer(const TimerSetup& setup, bool serial) {
  return std::make_unique<CuptiTimer>(setup, serial);
}

}  // namespace gputime
