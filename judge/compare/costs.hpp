#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/cost_table.hpp"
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
  /// The samples as multiples of the fixed host work beside them. It throws for a record without.
  SampleSource per_host_work;
  /// For the duration of a kernel.
  std::optional<Kernel> kernel;
  /// For a cost that the cost table samples.
  const CostRow* row = nullptr;
  /// The table's other short calls serve as its host work.
  bool against_peers = false;

  /// The id that no check has, such as `cost.launch.p10`.
  [[nodiscard]] std::string full_id() const { return "cost." + id; }
  [[nodiscard]] const Sensitivity& sensitivity(bool against_host_work = false,
                                               const Gpu& gpu = {}) const;
  /// What it is a cost of, in the plural: "launches".
  [[nodiscard]] std::string_view subject() const;
  [[nodiscard]] bool is_on_gpu() const {
    return kernel || (row != nullptr && row->kind == CostKind::gpu);
  }
  /// The first catalogue whose records have it.
  [[nodiscard]] int since() const;
};

/// One for each id.
[[nodiscard]] std::span<const Cost> costs();

/// `costs()`, and then further ways to read some of them: by the cost table, which older records
/// lack; and against their peers, which is the finest but is blind to a rise that all share.
[[nodiscard]] std::span<const Cost> cost_readings();

/// For each round of the table in one process, the geometric mean of the short calls' times. They
/// all follow the core's speed of that moment. Throws std::domain_error if one lacks samples.
[[nodiscard]] Samples typical_calls(const Evidence& evidence);

/// For each of `costs()`, the median of its processes' figures, from the table if that has it.
[[nodiscard]] std::vector<std::optional<double>> typical_costs(const Evidence& evidence);

/// What programs pay a driver for, and no cost follows.
inline constexpr auto unmeasured_costs = std::to_array<std::string_view>(
    {"NCCL", "copies between GPUs", "managed memory", "libraries such as cuBLAS"});

/// A user's kernel is the cost `cost.own.NAME`.
inline constexpr std::string_view own_costs = "cost.own";

using CostSelection = std::vector<const Cost*>;

/// A pattern names costs if it starts with `cost`, or if it matches no check. So a pattern for
/// checks, such as `*` or `overhead`, never loosens `compare` by accident.
[[nodiscard]] CostSelection select_costs(const std::string& pattern);

}  // namespace gputime::comparing
