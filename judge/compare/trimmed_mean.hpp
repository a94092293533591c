#pragma once

#include "core/statistics.hpp"

/// Yuen's test on trimmed means, with a known spread to lean on where there are few values.
namespace gputime::comparing {

/// Without the highest and the lowest fifth, so that an odd process or GPU changes little.
struct TrimmedMean {
  /// Throws std::domain_error if there are no values.
  explicit TrimmedMean(Samples values);

  double value = 0;
  /// The lowest value that was kept.
  double least = 0;
  /// How many values were kept.
  double kept = 0;
  /// The sum of squared deviations, with each trimmed value moved to the nearest kept one.
  double squares = 0;
};

/// A standard deviation from `squares` and from a `known` one, and never below that.
[[nodiscard]] double blended_spread(double known, double squares, double degrees_of_freedom);

/// How many standard errors a rise must exceed, for one false alarm in 100 comparisons that each
/// make so many `tests`.
[[nodiscard]] double critical_value(double degrees_of_freedom, std::size_t tests);

}  // namespace gputime::comparing
