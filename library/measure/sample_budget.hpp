#pragma once

#include <algorithm>

#include "core/statistics.hpp"
#include "gputime/gputime.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::own {

/// Counts samples or rounds against the options' limits, from the moment that it is made.
///
/// Each batch doubles their number, so that an interval is tested only a few times. Frequent tests
/// would stop the sampling when it is narrow by chance.
class SampleBudget {
 public:
  explicit SampleBudget(const Options& options) : options_(&options) {}

  /// Returns false if a limit has been reached.
  [[nodiscard]] bool start_batch() {
    goal_ = std::clamp(2 * taken_, options_->min_samples, options_->max_samples);
    return has_room();
  }
  /// Counts one, and returns whether the batch goes on.
  [[nodiscard]] bool count_one() {
    ++taken_;
    return has_room();
  }

 private:
  [[nodiscard]] bool has_room() const {
    return taken_ < goal_ &&
           (taken_ < fewest_samples || host_now() - start_ < options_->time_limit);
  }

  const Options* options_;
  Nanoseconds start_ = host_now();
  int taken_ = 0;
  int goal_ = 0;
};

}  // namespace gputime::own
