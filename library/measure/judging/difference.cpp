#include "library/measure/judging/difference.hpp"

#include <algorithm>

#include "library/measure/judging/calibration.hpp"

namespace gputime::own {

Change TimeDifference::change(const Threshold& margin) const {
  return classify_change(Estimate::exact(base.value), rise - Estimate::exact(-base.value), margin);
}

Ranking::Verdict TimeDifference::verdict(const Threshold& margin) const {
  if (const Change found = change(margin); found == Change::slower || found == Change::faster) {
    return found == Change::slower ? Ranking::Verdict::slower : Ranking::Verdict::faster;
  }
  const double within = margin.between(base, Estimate::exact(base.value + rise.value));
  return magnitude(rise).high <= within ? Ranking::Verdict::same : Ranking::Verdict::unclear;
}

Ratio TimeDifference::ratio() const {
  // A time of zero is below the resolution, and a nanosecond keeps the quotient finite.
  const Estimate share = rise / Estimate{std::max(base.value, 1.0), base.low, base.high};
  return {std::max(1 + share.value, 0.0), std::max(1 + share.low, 0.0),
          std::max(1 + share.high, 0.0)};
}

Estimate estimate_of(const Calibrated& calibrated) {
  const double time = in_ns(calibrated.time);
  const double uncertainty = in_ns(calibrated.uncertainty);
  return {time, std::max(time - uncertainty, 0.0), time + uncertainty};
}

}  // namespace gputime::own
