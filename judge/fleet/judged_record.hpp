#pragma once

#include <array>
#include <bitset>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "judge/timers/timer_error.hpp"
#include "judge/verdict.hpp"

namespace gputime {

/// An outcome in a few dozen bytes.
struct CheckResult {
  const Check* check;
  /// Owned by the fleet.
  const Cause* cause;
  Verdict verdict;
  ExitCode code;
  bool required;
  bool unselected;
  /// Whether the fields below hold a figure.
  bool measured = false;
  Unit unit = Unit::count;
  Side side = Side::at_most;
  Estimate estimate;
  double bound = 0;
  /// NaN where no factor applies.
  double headroom = 0;

  [[nodiscard]] static CheckResult of(const Outcome& outcome, const Cause* cause) {
    CheckResult result{outcome.check,    cause,
                       outcome.verdict,  outcome.exit_code(),
                       outcome.required, outcome.unselected};
    if (const auto& figure = outcome.figure) {
      result.measured = true;
      result.unit = figure->unit;
      result.side = figure->side;
      result.estimate = figure->estimate;
      result.bound = figure->bound;
      result.headroom = figure->headroom().value_or(NAN);
    }
    return result;
  }
  /// Without the notes, the rounds and the command for a rerun, which were not kept.
  [[nodiscard]] Outcome outcome() const {
    return {.check = check,
            .verdict = verdict,
            .required = required,
            .unselected = unselected,
            .figure = measured ? std::optional{Figure{
                                     check->figure.name, unit, estimate, {}, side, bound}}
                               : std::nullopt,
            .cause = *cause};
  }
};

/// What is kept of one judged record.
struct JudgedRecord {
  std::string path;
  /// Its place among the inputs.
  std::size_t index = 0;
  /// Without its measurements.
  Record record;
  ExitCode code = ExitCode::unfinished;
  /// The run left out required checks.
  bool partial = false;
  /// By the policy's `max_age`.
  bool too_old = false;
  /// A later run has mended what is wrong with this one. It no longer counts.
  bool superseded = false;
  /// It has an injected fault, and a later run passed. It counts until its file is removed.
  bool is_left_over = false;
  std::vector<CheckResult> results;
  std::vector<Cause> disturbances;
  /// One for each of `peer_metrics()`.
  std::vector<std::optional<double>> metrics;
  /// Both have one entry for each of `methods`.
  std::array<std::optional<Offset>, methods.size()> offsets;
  std::bitset<methods.size()> reads_short;
  /// One for each of `comparing::costs()`, if the builder was asked for them.
  std::vector<std::optional<double>> costs;
  /// Kept only in a fleet that is small enough to draw each record.
  std::shared_ptr<const Judgement> whole;

  /// The same for all records of one GPU.
  [[nodiscard]] std::string gpu_key() const {
    return record.host.name + '\n' +
           (record.gpu.uuid.empty() ? std::to_string(record.gpu.index) : record.gpu.uuid);
  }
};

}  // namespace gputime
