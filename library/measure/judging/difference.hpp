#pragma once

#include "gputime/ranking.hpp"
#include "judge/change.hpp"

namespace gputime::own {

inline constexpr auto ranking_verdicts = std::to_array<Named<Ranking::Verdict>>({
    {Ranking::Verdict::faster, "faster"},
    {Ranking::Verdict::slower, "slower"},
    {Ranking::Verdict::same, "same"},
    {Ranking::Verdict::unclear, "unclear"},
});

/// One kernel's time against another's, for `rank` and for `compare`. In nanoseconds.
struct TimeDifference {
  /// The other kernel's calibrated time, with its whole uncertainty.
  Estimate base;
  /// How much longer this kernel takes. What the two calibrations share has cancelled.
  Estimate rise;

  [[nodiscard]] Change change(const Threshold& margin) const;
  /// `same` needs the whole interval within the margin.
  [[nodiscard]] Ranking::Verdict verdict(const Threshold& margin) const;
  [[nodiscard]] Ratio ratio() const;
};

[[nodiscard]] Estimate estimate_of(const Calibrated& calibrated);

}  // namespace gputime::own
