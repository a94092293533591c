#pragma once

#include <functional>
#include <vector>

#include "harness/cupti/activity.hpp"

namespace gputime {

/// Queues the work to be timed.
using Launch = std::function<void()>;

/// One timing method, on one stream.
class Timer {
 public:
  virtual ~Timer() = default;

  /// Takes one sample. Returns with the stream idle.
  virtual void time(const Launch& launch) = 0;
  /// One reading for each sample, in order. Call it once, at the end, when CUPTI has its records.
  [[nodiscard]] virtual std::vector<Nanoseconds> finish() { return std::move(readings); }
  /// After `finish`, one for each sample. It stays empty if the method cannot tell.
  std::vector<cupti::Gaps> gaps;
  /// After `finish`: whether the method saw work on a second GPU, which no reading holds whole.
  bool saw_other_gpu = false;

 protected:
  std::vector<Nanoseconds> readings;
};

}  // namespace gputime
