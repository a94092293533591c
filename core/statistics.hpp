#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace gputime {

/// The chance that an interval misses the true figure, split evenly between its ends.
inline constexpr double error_rate = 0.01;

/// The fewest samples whose median has an interval at `error_rate`, rounded up to an odd number.
inline constexpr int fewest_samples = 9;

/// For experiments that are too slow to take `fewest_samples` in each round. Each round must pass
/// with its whole range, and the range of two such rounds is still an interval at `error_rate`.
inline constexpr int fewest_slow_samples = 4;

using Samples = std::vector<double>;

/// Element by element, for samples that were taken in pairs. Throws if the lengths differ.
[[nodiscard]] Samples differences(const Samples& left, const Samples& right);
[[nodiscard]] Samples ratios(const Samples& numerators, const Samples& denominators);

/// A figure with its interval. Arithmetic takes the worst ends, so the error rates of the
/// operands add up, whether or not they are independent.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;

  [[nodiscard]] static Estimate exact(double value) { return {value, value, value}; }
  [[nodiscard]] static Estimate around(double value, double margin) {
    return {value, value - margin, value + margin};
  }
  /// The distance to the farther end.
  [[nodiscard]] double margin() const { return std::max(value - low, high - value); }
  bool operator==(const Estimate&) const = default;
};

[[nodiscard]] Estimate operator-(const Estimate& left, const Estimate& right);
[[nodiscard]] Estimate operator*(const Estimate& estimate, double factor);
/// Throws unless the denominator's value is positive.
[[nodiscard]] Estimate operator/(const Estimate& numerator, const Estimate& denominator);
[[nodiscard]] Estimate magnitude(const Estimate& estimate);

[[nodiscard]] double sum(const Samples& samples);
/// Nothing if there are no samples.
[[nodiscard]] std::optional<double> median_if_any(const Samples& samples);

// All of the following throw std::domain_error when given no samples.

/// Interpolates between neighbouring order statistics.
[[nodiscard]] double quantile(Samples samples, double probability);
[[nodiscard]] inline double median(const Samples& samples) { return quantile(samples, 0.5); }

/// A distribution-free interval between two order statistics. With too few samples for
/// `error_rate` (under 8 for a median) it is their whole range.
[[nodiscard]] Estimate estimate_quantile(Samples samples, double probability);
[[nodiscard]] inline Estimate estimate_median(const Samples& samples) {
  return estimate_quantile(samples, 0.5);
}

/// The Clopper-Pearson interval for a proportion.
[[nodiscard]] Estimate estimate_share(std::size_t hits, std::size_t trials);

/// How many standard errors an interval must reach, so that `tests` such intervals hold together.
/// This is Student's t, and the normal quantile for infinite degrees of freedom.
[[nodiscard]] double critical_value(double freedom, double tests = 1);

/// The factor by which a sample's variance exceeds the true one with a chance of `error_rate`.
[[nodiscard]] double variance_allowance(double freedom);

/// Student's interval, lengthened on the side to which the samples are skewed.
[[nodiscard]] Estimate estimate_mean(const Samples& samples, double tests = 1);

/// The samples within two limits, as Yuen's method needs them.
struct Trimmed {
  /// Leaves out the highest and the lowest fifth.
  explicit Trimmed(const Samples& samples);
  /// At least one sample must lie within the limits.
  Trimmed(const Samples& samples, std::pair<double, double> limits);

  /// Yuen's interval for the mean of what was kept.
  [[nodiscard]] Estimate estimate(double tests = 1) const;

  double mean = 0;
  double least = 0;
  double kept = 0;
  /// The sum of squared deviations, with each sample that was left out moved to the nearer limit.
  double squares = 0;
};

/// Readings that a timer gets wrong by itself.
struct Glitches {
  /// At most this share of the readings is off in one direction, by `least` to `most`.
  double share = 0;
  double least = 0;
  double most = 0;
};

/// Stretches the interval of a trimmed figure until it also holds the mean of all samples, so that
/// trimming hides no rare, long calls. Only the timer's glitches do not count.
[[nodiscard]] Estimate holding_the_mean(const Estimate& trimmed, Samples samples,
                                        const Glitches& glitches, double tests = 1);

struct SampleSummary {
  std::size_t count = 0;
  double min = 0;
  double median = 0;
  double mean = 0;
  double deviation = 0;
  double max = 0;
};

[[nodiscard]] SampleSummary summarise(const Samples& samples);

/// `value(item)` for each item.
template <typename Item>
[[nodiscard]] Samples each_of(const std::vector<Item>& items, const auto& value) {
  Samples samples(items.size());
  std::ranges::transform(items, samples.begin(), std::identity{}, value);
  return samples;
}

}  // namespace gputime
