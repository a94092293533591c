#pragma once

#include <vector>

#include "judge/cause.hpp"
#include "record/evidence.hpp"

namespace gputime {

/// Why a check lacks its evidence. The status is `measured` if nothing is lacking.
struct EvidenceGap {
  Status status = Status::measured;
  Cause cause;

  /// Keeps the more serious gap, so that a missing optional feature cannot hide an error.
  void include(EvidenceGap other);
};

[[nodiscard]] EvidenceGap find_gap(const std::vector<Experiment>& needs, const Evidence& round);

}  // namespace gputime
