#pragma once

#include <vector>

#include "core/experiments.hpp"
#include "harness/experiments/bench.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime {

/// Records groups of events between a worker's other experiments, for `experiment::LongIntervals`.
class EventMarks {
 public:
  /// Records the group from which all intervals start.
  explicit EventMarks(Bench& bench) : bench_(&bench) { mark(); }

  /// Records a group each time that the interval has doubled, from 125 ms on.
  void mark_if_due() {
    if (age() >= due_) {
      due_ = 2 * age();
      mark();
    }
  }
  /// Waits until the interval is long enough for the level, and records the last group.
  void finish(Measurement& result) {
    while (age() < experiment::LongIntervals::longest(bench_->level())) {
      mark_if_due();
    }
    mark();
    const experiment::LongIntervals declared;
    for (std::size_t index = group_size; index < marks_.size(); ++index) {
      const Mark& start = marks_[index % group_size];
      result.add(declared.elapsed, event_time(start.event, marks_[index].event));
      result.add(declared.host_elapsed, marks_[index].host - start.host);
    }
  }

 private:
  static constexpr unsigned group_size = experiment::LongIntervals::group_size;

  struct Mark {
    Event event;
    Nanoseconds host;
  };

  void mark() {
    bench_->prime();
    for (unsigned index = 0; index < group_size; ++index) {
      Event event = make_event();
      const Nanoseconds before = host_now();
      record_event(event, bench_->stream());
      bench_->sync();
      marks_.push_back({std::move(event), before + (host_now() - before) / 2});
    }
  }
  [[nodiscard]] Nanoseconds age() const { return host_now() - marks_.at(group_size - 1).host; }

  Bench* bench_;
  std::vector<Mark> marks_;
  Nanoseconds due_ = std::chrono::milliseconds{125};
};

}  // namespace gputime
