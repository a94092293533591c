#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/evidence.hpp"
#include "judge/change.hpp"

namespace gputime::comparing {

/// How small a change in a cost matters, and how far healthy processes differ in it.
struct Sensitivity {
  Threshold threshold;
  /// The standard deviation between processes that recordings show, as a share of the cost.
  double spread = 0;
  /// The same for what all processes of one sitting share, which more runs do not average out.
  double drift = 0;
  /// The figure is read off the GPU's clock, so one step of that is added to the threshold.
  bool plus_clock_step = false;
  std::string_view reason;
};

/// Throws std::domain_error if the evidence lacks the samples.
using SampleSource = std::function<Samples(const Evidence&)>;

/// A cost's samples as multiples of the fixed host work beside them.
struct PerHostWork {
  SampleSource samples;
  Sensitivity sensitivity;
};

/// A duration that `compare` follows from one run to another. Lower is better.
struct Cost {
  /// Reports, policies and scripts depend on it, so it never changes.
  std::string id;
  std::string name;
  SampleSource samples;
  double quantile;
  Sensitivity sensitivity;
  /// The title of its samples' histogram; empty for none.
  std::string_view chart;
  /// Replaces `samples` and `sensitivity` if every record has the host work.
  std::optional<PerHostWork> per_host_work;
  /// For the duration of a kernel.
  std::optional<Kernel> kernel;

  /// The id that no check has, such as `cost.launch.p10`.
  [[nodiscard]] std::string full_id() const { return "cost." + id; }
  /// What it is a cost of, in the plural: "launches".
  [[nodiscard]] std::string_view subject() const;
};

[[nodiscard]] const std::vector<Cost>& costs();

using CostSelection = std::vector<const Cost*>;

/// A pattern names costs if it starts with `cost`, or if it matches no check. So a pattern for
/// checks, such as `*` or `overhead`, never loosens `compare` by accident.
[[nodiscard]] CostSelection select_costs(const std::string& pattern);

}  // namespace gputime::comparing
