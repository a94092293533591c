#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gputime/ranking.hpp"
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
  /// NEW against OLD, as `rank` would give them, with the threshold as the margin.
  Ratio ratio;
  Ranking::Verdict verdict = Ranking::Verdict::unclear;
  /// Zero if the record does not say.
  double sm_khz_before = 0;
  double sm_khz_after = 0;
  /// slower, unclear, faster, ok, not_gated, missing, added or not_comparable.
  std::string_view result;
  ExitCode code = ExitCode::pass;
  std::string remark;
  /// The method's raw readings.
  Samples readings_before;
  Samples readings_after;
};

/// Pairs kernels by their labels. If each side has just one, they pair whatever their labels.
struct KernelComparison {
  KernelComparison(const std::vector<Timings>& before, const std::vector<Timings>& after,
                   std::vector<BadInput> unusable = {});

  [[nodiscard]] ExitCode exit_code() const;

  std::vector<BadInput> bad_inputs;
  std::vector<comparing::SetupChange> setup;
  std::vector<KernelChange> changes;
};

}  // namespace gputime::own
