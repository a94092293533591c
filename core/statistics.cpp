#include "core/statistics.hpp"

#include <boost/accumulators/accumulators.hpp>
#include <boost/accumulators/statistics/max.hpp>
#include <boost/accumulators/statistics/mean.hpp>
#include <boost/accumulators/statistics/min.hpp>
#include <boost/accumulators/statistics/stats.hpp>
#include <boost/accumulators/statistics/variance.hpp>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace gputime {
namespace {

using Binomial = boost::math::binomial_distribution<double>;

void require_samples(std::size_t count) {
  if (count == 0) {
    throw std::domain_error("there are no samples");
  }
}

template <typename Operation>
Samples pairwise(const Samples& left, const Samples& right, Operation operation) {
  if (left.size() != right.size()) {
    throw std::domain_error("paired series differ in length");
  }
  Samples result(left.size());
  std::ranges::transform(left, right, result.begin(), operation);
  return result;
}

/// Puts the samples from `first` to `last` in the places that a sort would give them.
void sort_places(Samples& samples, std::size_t first, std::size_t last) {
  const auto from = samples.begin() + static_cast<std::ptrdiff_t>(first);
  const auto to = samples.begin() + static_cast<std::ptrdiff_t>(std::min(last + 1, samples.size()));
  std::nth_element(samples.begin(), from, samples.end());
  std::nth_element(from, to, samples.end());
  std::sort(from, to);
}

/// The index of the sample at or below the quantile.
std::size_t place_of_quantile(std::size_t count, double probability) {
  return static_cast<std::size_t>(probability * static_cast<double>(count - 1));
}

/// The two samples around the quantile must be in their places.
double sorted_quantile(const Samples& sorted, double probability) {
  const double position = probability * static_cast<double>(sorted.size() - 1);
  const std::size_t below = place_of_quantile(sorted.size(), probability);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], position - static_cast<double>(below));
}

/// The index of the order statistic that is the interval's lower end: it lies above the quantile
/// with a chance of at most half the error rate. Cached, as a fleet asks for the same few sizes.
std::size_t lower_end_index(std::size_t count, double probability) {
  thread_local std::map<std::pair<std::size_t, double>, std::size_t> cache;
  const auto [entry, is_new] = cache.try_emplace({count, probability}, 0);
  if (is_new) {
    const Binomial below_quantile(static_cast<double>(count), probability);
    std::size_t& spare = entry->second;
    while (spare + 1 < count &&
           cdf(below_quantile, static_cast<double>(spare + 1)) <= error_rate / 2) {
      ++spare;
    }
  }
  return entry->second;
}

}  // namespace

Samples differences(const Samples& left, const Samples& right) {
  return pairwise(left, right, std::minus{});
}

Samples ratios(const Samples& numerators, const Samples& denominators) {
  return pairwise(numerators, denominators, [](double numerator, double denominator) {
    if (denominator <= 0) {
      throw std::domain_error("a duration that must be positive is not");
    }
    return numerator / denominator;
  });
}

Estimate operator-(const Estimate& left, const Estimate& right) {
  return {left.value - right.value, left.low - right.high, left.high - right.low};
}

Estimate operator*(const Estimate& estimate, double factor) {
  const auto [low, high] = std::minmax({estimate.low * factor, estimate.high * factor});
  return {estimate.value * factor, low, high};
}

Estimate operator/(const Estimate& numerator, const Estimate& denominator) {
  if (denominator.value <= 0) {
    throw std::domain_error("a duration that must be positive is not");
  }
  const auto over_smallest = [&](double end) {
    if (denominator.low > 0) {
      return end / denominator.low;
    }
    return end == 0 ? 0 : std::copysign(std::numeric_limits<double>::infinity(), end);
  };
  return {numerator.value / denominator.value,
          std::min(numerator.low / denominator.high, over_smallest(numerator.low)),
          std::max(numerator.high / denominator.high, over_smallest(numerator.high))};
}

Estimate magnitude(const Estimate& estimate) {
  return {std::abs(estimate.value), std::max({0.0, estimate.low, -estimate.high}),
          std::max(estimate.high, -estimate.low)};
}

double sum(const Samples& samples) { return std::accumulate(samples.begin(), samples.end(), 0.0); }

std::optional<double> median_if_any(const Samples& samples) {
  return samples.empty() ? std::nullopt : std::optional{median(samples)};
}

double quantile(Samples samples, double probability) {
  require_samples(samples.size());
  const std::size_t place = place_of_quantile(samples.size(), probability);
  sort_places(samples, place, place + 1);
  return sorted_quantile(samples, probability);
}

Estimate estimate_quantile(Samples samples, double probability) {
  const std::size_t count = samples.size();
  require_samples(count);
  const std::size_t place = place_of_quantile(count, probability);
  const std::size_t low = lower_end_index(count, probability);
  const std::size_t high = count - 1 - lower_end_index(count, 1 - probability);
  sort_places(samples, std::min({low, high, place}), std::max({low, high, place + 1}));
  return {sorted_quantile(samples, probability), samples[low], samples[high]};
}

Estimate estimate_share(std::size_t hits, std::size_t trials) {
  require_samples(trials);
  const auto successes = static_cast<double>(hits);
  const auto total = static_cast<double>(trials);
  return {successes / total, Binomial::find_lower_bound_on_p(total, successes, error_rate / 2),
          Binomial::find_upper_bound_on_p(total, successes, error_rate / 2)};
}

double critical_value(double freedom, double tests) {
  // Cached, as a fleet asks for the same few.
  static thread_local std::map<std::pair<double, double>, double> cache;
  const auto [entry, is_new] = cache.try_emplace({freedom, tests}, HUGE_VAL);
  if (is_new && freedom > 0) {
    entry->second = quantile(complement(boost::math::students_t{freedom}, error_rate / 2 / tests));
  }
  return entry->second;
}

double variance_allowance(double freedom) {
  static thread_local std::map<double, double> cache;
  const auto [entry, is_new] = cache.try_emplace(freedom, HUGE_VAL);
  if (is_new && freedom > 0) {
    entry->second = quantile(complement(boost::math::chi_squared{freedom}, error_rate)) / freedom;
  }
  return entry->second;
}

Estimate estimate_mean(const Samples& samples, double tests) {
  const SampleSummary all = summarise(samples);
  if (all.deviation == 0) {
    return Estimate::exact(all.mean);
  }
  const auto count = static_cast<double>(all.count);
  const double skewness =
      sum(each_of(samples,
                  [&](double each) { return std::pow((each - all.mean) / all.deviation, 3); })) /
      count;
  const double critical = critical_value(count - 1, tests);
  // The Cornish-Fisher term. It never shortens the other side, as few samples show skewness poorly.
  const double shift = skewness * (2 * critical * critical + 1) / (6 * std::sqrt(count));
  const double error = all.deviation / std::sqrt(count);
  return {all.mean, all.mean - error * (critical - std::min(shift, 0.0)),
          all.mean + error * (critical + std::max(shift, 0.0))};
}

Trimmed::Trimmed(const Samples& samples) {
  require_samples(samples.size());
  const auto outer = std::ssize(samples) / 5;
  Samples sorted = samples;
  std::ranges::sort(sorted);
  const Samples inner(sorted.begin() + outer, sorted.end() - outer);
  *this = {samples, {inner.front(), inner.back()}};
  // Samples that equal a limit may be among those left out.
  kept = static_cast<double>(inner.size());
  mean = sum(inner) / kept;
}

Trimmed::Trimmed(const Samples& samples, std::pair<double, double> limits) {
  Samples inner;
  Samples winsorized;
  for (const double sample : samples) {
    if (winsorized.emplace_back(std::clamp(sample, limits.first, limits.second)) == sample) {
      inner.push_back(sample);
    }
  }
  const SampleSummary within = summarise(inner);
  mean = within.mean;
  least = within.min;
  kept = static_cast<double>(within.count);
  squares = std::pow(summarise(winsorized).deviation, 2) * static_cast<double>(samples.size() - 1);
}

Estimate Trimmed::estimate(double tests) const {
  return Estimate::around(
      mean, kept > 1 ? critical_value(kept - 1, tests) * std::sqrt(squares / (kept * (kept - 1)))
                     : HUGE_VAL);
}

Estimate holding_the_mean(const Estimate& trimmed, Samples samples, const Glitches& glitches,
                          double tests) {
  for (const double sign : {1, -1}) {
    auto left = std::lround(std::ceil(glitches.share * static_cast<double>(samples.size())));
    for (double& sample : samples) {
      if (const double off = sign * (sample - trimmed.value);
          glitches.least < off && off < glitches.most && left-- > 0) {
        sample = trimmed.value;
      }
    }
  }
  const Estimate mean = estimate_mean(samples, tests);
  return {trimmed.value, std::min(trimmed.low, mean.low), std::max(trimmed.high, mean.high)};
}

SampleSummary summarise(const Samples& samples) {
  namespace acc = boost::accumulators;
  require_samples(samples.size());
  acc::accumulator_set<double,
                       acc::stats<acc::tag::min, acc::tag::max, acc::tag::mean, acc::tag::variance>>
      moments;
  for (const double sample : samples) {
    moments(sample);
  }
  // Boost divides by n; the sample deviation divides by n - 1.
  const auto count = static_cast<double>(samples.size());
  const double variance = count > 1 ? acc::variance(moments) * count / (count - 1) : 0;
  return {.count = samples.size(),
          .min = acc::min(moments),
          .median = median(samples),
          .mean = acc::mean(moments),
          .deviation = std::sqrt(variance),
          .max = acc::max(moments)};
}

}  // namespace gputime
