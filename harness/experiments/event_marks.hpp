#pragma once

#include <vector>

#include "core/experiments.hpp"
#include "harness/experiments/bench.hpp"

namespace gputime {

/// Records groups of events between a worker's other experiments, for `experiment::LongIntervals`.
class EventMarks {
 public:
  /// Records the group from which all intervals start.
  explicit EventMarks(Bench& bench);

  /// Records a group each time that the interval has doubled, from 125 ms on.
  void mark_if_due();
  /// Waits until the interval is long enough for the level, and records the last group.
  void finish(Measurement& result);

 private:
  struct Mark {
    Event event;
    Nanoseconds host;
  };

  void mark();
  [[nodiscard]] Nanoseconds age() const;

  Bench* bench_;
  std::vector<Mark> marks_;
  Nanoseconds due_ = std::chrono::milliseconds{125};
};

}  // namespace gputime
