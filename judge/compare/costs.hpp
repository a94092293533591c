#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "judge/change.hpp"
#include "record/evidence.hpp"

namespace gputime::comparing {

struct CostThreshold : Threshold {
  /// The figure is read off the GPU's clock, so one step of that clock is added to the absolute
  /// part.
  bool plus_clock_step = false;
};

/// A duration that `compare` follows from one run to another. Lower is better.
struct Cost {
  /// Reports and scripts depend on it, so it never changes.
  std::string_view id;
  std::string_view name;
  /// Throws std::domain_error if the evidence lacks the samples.
  std::function<Samples(const Evidence&)> samples;
  double quantile;
  CostThreshold threshold;
  /// The title of its samples' histogram; empty for none.
  std::string_view chart;
};

[[nodiscard]] const std::vector<Cost>& costs();

}  // namespace gputime::comparing
