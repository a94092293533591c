#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gputime/timings.hpp"
#include "judge/compare/comparison.hpp"

namespace gputime::own {

/// How one kernel's calibrated time moved, in nanoseconds.
struct KernelChange {
  std::string label;
  /// The method used for both sides. Nothing if no method has a calibrated time in every record.
  std::optional<Method> method;
  /// The value is that of the fastest record, and the interval spans the uncertainties of all.
  Estimate before;
  Estimate after;
  /// slower, unclear, faster, ok, not_gated, missing, added or not_comparable.
  std::string_view result;
  ExitCode code = ExitCode::pass;
  std::string remark;
  /// The method's raw readings.
  Samples readings_before;
  Samples readings_after;
};

/// Pairs kernels by name and cache mode. If each side has just one, they pair whatever their names.
struct KernelComparison {
  KernelComparison(const std::vector<Timings>& before, const std::vector<Timings>& after,
                   std::vector<BadInput> unusable = {});

  [[nodiscard]] ExitCode exit_code() const;

  std::vector<BadInput> bad_inputs;
  std::vector<comparing::SetupChange> setup;
  std::vector<KernelChange> changes;
};

}  // namespace gputime::own
