#pragma once

#include <optional>
#include <vector>

#include "core/cause.hpp"
#include "suites/check.hpp"

namespace gputime {

/// Why a check lacks its evidence. The status is `measured` if nothing is lacking.
struct EvidenceGap {
  Status status = Status::measured;
  Cause cause;

  /// Keeps the more serious gap, so that a missing optional feature cannot hide an error.
  void include(EvidenceGap other);
};

[[nodiscard]] EvidenceGap find_gap(const std::vector<Experiment>& needs, const Evidence& round);

/// Why the round's samples cannot support a pass, if they cannot: too few, or impossible ones.
[[nodiscard]] std::optional<Cause> find_weakness(const Check& check, const Evidence& round);

}  // namespace gputime
