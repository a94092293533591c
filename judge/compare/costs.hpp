#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/evidence.hpp"
#include "judge/compare/sensitivity.hpp"

namespace gputime::comparing {

/// Throws std::domain_error if the evidence lacks the samples.
using SampleSource = std::function<Samples(const Evidence&)>;

/// A duration that `compare` follows from one run to another. Lower is better.
struct Cost {
  /// Reports, policies and scripts depend on it, so it never changes.
  std::string id;
  std::string name;
  SampleSource samples;
  double quantile;
  /// The title of its samples' histogram; empty for none.
  std::string_view chart;
  /// The clock whose steps limit the figure. Those of the host's are too fine to matter.
  Clock clock = Clock::host;
  /// The samples as multiples of the fixed host work beside them, if it has any.
  SampleSource per_host_work;
  /// For the duration of a kernel.
  std::optional<Kernel> kernel;

  /// The id that no check has, such as `cost.launch.p10`.
  [[nodiscard]] std::string full_id() const { return "cost." + id; }
  [[nodiscard]] const Sensitivity& sensitivity(bool against_host_work = false,
                                               const Gpu& gpu = {}) const {
    return sensitivity_of(against_host_work ? id + "/host_work" : id, gpu);
  }
  /// What it is a cost of, in the plural: "launches".
  [[nodiscard]] std::string_view subject() const;
};

[[nodiscard]] const std::vector<Cost>& costs();

/// A user's kernel is the cost `cost.own.NAME`.
inline constexpr std::string_view own_costs = "cost.own";

using CostSelection = std::vector<const Cost*>;

/// A pattern names costs if it starts with `cost`, or if it matches no check. So a pattern for
/// checks, such as `*` or `overhead`, never loosens `compare` by accident.
[[nodiscard]] CostSelection select_costs(const std::string& pattern);

}  // namespace gputime::comparing
