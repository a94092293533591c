#include "library/measure/judging/sm_clock.hpp"

#include <algorithm>
#include <cmath>

namespace gputime::own {

bool clocks_differ(double one, double other) {
  return std::abs(one - other) > least_clock_change * std::max(one, other);
}

double clock_swing(const Samples& clocks) {
  if (clocks.empty() || median(clocks) <= 0) {
    return 0;
  }
  const double low = quantile(clocks, 0.1);
  const double high = quantile(clocks, 0.9);
  return clocks_differ(low, high) ? (high - low) / median(clocks) : 0;
}

bool has_settled(const Samples& slices, double rested_clock) {
  constexpr auto second = static_cast<std::ptrdiff_t>(1 / load_slice_s);
  // A power cap acts well within a second, so a clock that has held for that long is not capped.
  if (std::ranges::none_of(slices,
                           [&](double each) { return clocks_differ(each, rested_clock); })) {
    return std::ssize(slices) >= second;
  }
  // Once capped, the clock swings for about three seconds.
  return std::ssize(slices) >= 3 * second &&
         !clocks_differ(sum({slices.end() - second, slices.end()}),
                        sum({slices.end() - 2 * second, slices.end() - second}));
}

}  // namespace gputime::own
