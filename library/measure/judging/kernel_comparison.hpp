#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gputime/timings.hpp"
#include "judge/compare/run_comparison.hpp"

namespace gputime::own {

using KernelRecords = std::vector<const Timings*>;

/// How one kernel's two times moved. The result is that of the one that fared worse.
struct KernelChange {
  std::string label;
  /// The name of a `Change`; or not_gated, missing, added or not_comparable.
  std::string_view result;
  ExitCode code = ExitCode::pass;
  std::string remark;
  /// The method of NEW's latest record. The rest is only set if there is one.
  std::optional<Method> method;
  comparing::CostChange cost;
  /// Absent unless both sides have a record with a loop.
  std::optional<comparing::CostChange> loop;
  /// The GPU's time in each sample, in nanoseconds.
  Samples readings_before;
  Samples readings_after;
};

/// Pairs kernels by their labels. If each side has just one, they pair whatever their names.
struct KernelComparison {
  KernelComparison(const std::vector<Timings>& before, const std::vector<Timings>& after,
                   const Policy& policy = {}, std::vector<BadInput> unusable = {});

  std::vector<BadInput> bad_inputs;
  std::vector<comparing::SetupChange> setup;
  std::vector<KernelChange> changes;
  /// What the policy changed, and its rules for own kernels that matched none.
  std::vector<std::string> notices;
};

}  // namespace gputime::own
