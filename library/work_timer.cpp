#include "library/work_timer.hpp"

#include <algorithm>

#include "harness/cupti/tracer.hpp"

namespace gputime::own {
namespace {

using cupti::Activity;

class SpanTimer final : public Timer {
 public:
  SpanTimer(cudaStream_t stream, bool serial, std::int64_t& most_parts)
      : stream_(stream), most_parts_(&most_parts), tracer_({.serial = serial, .transfers = true}) {}

  void time(const Launch& launch) override {
    {
      const cupti::Tag tag(tags_++);
      launch();
    }
    CUDA_CHECK(cudaStreamSynchronize(stream_));
  }

  std::vector<Nanoseconds> finish() override {
    const auto groups = work_by_tag(tracer_.stop(), tags_);
    std::vector<Nanoseconds> readings;
    for (std::size_t tag = housekeeping + 1; tag < tags_; ++tag) {
      if (groups[tag].empty()) {
        throw Unsupported("CUPTI saw no GPU work in a call");
      }
      *most_parts_ = std::max<std::int64_t>(*most_parts_, std::ssize(groups[tag]));
      readings.push_back(cupti::span_of(groups[tag]));
    }
    return readings;
  }

 private:
  cudaStream_t stream_;
  std::int64_t* most_parts_;
  cupti::Tracer tracer_;
  cupti::Tag between_samples_{housekeeping};
  std::size_t tags_ = housekeeping + 1;
};

}  // namespace

std::vector<std::vector<Activity>> work_by_tag(const cupti::Trace& trace, std::size_t tags) {
  if (trace.dropped > 0) {
    throw Unsupported("CUPTI dropped records");
  }
  std::vector<std::vector<Activity>> groups(tags);
  for (const auto kind : {Activity::Kind::kernel, Activity::Kind::copy, Activity::Kind::memset}) {
    const auto found = trace.by_tag(kind, tags);
    if (!found.back().empty()) {
      throw Unsupported(
          "CUPTI cannot match some work to its launch, as for another thread's or a graph loop's");
    }
    for (std::size_t tag = housekeeping + 1; tag < tags; ++tag) {
      if (std::ranges::any_of(found[tag], [](const Activity& work) {
            return !work.is_timed() || work.end < work.start;
          })) {
        throw Unsupported("CUPTI gave invalid times, as serial tracing does for a graph");
      }
      groups[tag].insert(groups[tag].end(), found[tag].begin(), found[tag].end());
    }
  }
  return groups;
}

std::unique_ptr<Timer> make_work_timer(Method method, Bench& bench, std::int64_t& most_parts) {
  if (clock_of(method) == Clock::cupti) {
    return std::make_unique<SpanTimer>(bench.stream(), method == Method::cupti_serial, most_parts);
  }
  return bench.timer(method);
}

}  // namespace gputime::own
