#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "record/evidence.hpp"

namespace gputime::comparing {

/// What a change must clear to count, both at once.
struct Floors {
  /// As a share of the smaller figure.
  double relative;
  double absolute_ns;
  /// The figure is read off the GPU's clock, so one step of that clock is added.
  bool plus_clock_step = false;
};

enum class Source : std::uint8_t { series, less_witness, count };

/// A duration that `compare` follows from one run to another. Less is better.
struct Cost {
  /// Reports and scripts depend on it, so it never changes.
  std::string_view id;
  std::string_view name;
  Experiment experiment;
  std::string_view key;
  Source source;
  double quantile;
  Floors floors;
  /// The title of its samples' histogram; empty for none.
  std::string_view chart;

  /// Throws std::domain_error where the evidence lacks them.
  [[nodiscard]] Samples samples(const Evidence& evidence) const;
};

[[nodiscard]] const std::vector<Cost>& costs();

}  // namespace gputime::comparing
