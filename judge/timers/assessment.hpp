#pragma once

#include <string>
#include <vector>

#include "judge/timers/rating.hpp"

/// What `gputime timers` finds out about one GPU's timers.
namespace gputime {

/// The checks that vouch for a method and need only what `error_of` needs. A live run selects them.
[[nodiscard]] std::vector<std::string> assessment_checks();

/// Which method gives a raw reading within `share` of a kernel of `duration` nanoseconds?
struct TimerQuestion {
  double duration = 0;
  double share = 0.05;
};

struct TimerAssessment {
  /// The fleet must have one record.
  explicit TimerAssessment(Fleet of_one_record);

  /// It does not pass if the timer reads short, has a negative offset, or was not checked.
  [[nodiscard]] Item item_of(const TimerRating& rating) const;
  /// The names of the usable methods that are good enough, the most accurate first.
  [[nodiscard]] std::vector<std::string> good_enough(const TimerQuestion& question) const;

  Fleet fleet;
  /// One for each method, the most accurate first.
  std::vector<TimerRating> timers;
};

}  // namespace gputime
