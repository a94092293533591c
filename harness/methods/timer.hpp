#pragma once

#include <functional>
#include <vector>

#include "core/record.hpp"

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
  // After `finish`, these have one for each sample. They stay empty if the method cannot tell.
  /// How many kernels, copies and memsets there were.
  std::vector<std::size_t> parts;
  /// The part of the reading in which none of them ran.
  std::vector<Nanoseconds> gaps;

 protected:
  std::vector<Nanoseconds> readings;
};

}  // namespace gputime
