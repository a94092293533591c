#include "judge/change.hpp"

#include <algorithm>

namespace gputime {

double Threshold::between(const Estimate& before, const Estimate& after) const {
  return std::max(share * std::min(before.value, after.value), absolute);
}

Change classify_change(const Estimate& before, const Estimate& after, const Threshold& threshold) {
  const Estimate rise = after - before;
  const double least = threshold.between(before, after);
  if (rise.value > least && rise.low > 0) {
    return Change::slower;
  }
  if (rise.value > std::max(least, threshold.noise)) {
    return Change::unclear;
  }
  return rise.value < -least && rise.high < 0 ? Change::faster : Change::ok;
}

}  // namespace gputime
