#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "judge/verdict.hpp"
#include "record/evidence.hpp"

namespace gputime {

/// An outcome in a few dozen bytes. The strings belong to the fleet.
struct Result {
  const std::string* id;
  const std::string* cause;
  Verdict verdict;
  ExitCode code;
  bool required;
  /// Whether the rest holds a figure.
  bool measured = false;
  Unit unit = Unit::count;
  Side side = Side::at_most;
  Estimate estimate;
  double bound = 0;
  /// NaN where no factor applies.
  double headroom = 0;
};

/// A method's median excess over the witness, across the kernels of one launch.
struct Excess {
  double typical = 0;
  /// The farthest from zero.
  double worst = 0;
};

/// What is kept of one judged record.
struct Member {
  std::string path;
  /// Without its measurements.
  Record record;
  ExitCode code = ExitCode::unfinished;
  std::vector<Result> results;
  std::vector<std::string> disturbances;
  /// One for each of `vitals()`.
  std::vector<std::optional<double>> vitals;
  /// One for each of `methods`.
  std::array<std::optional<Excess>, methods.size()> excess;
  /// Kept only in a fleet that is small enough to draw each record.
  std::shared_ptr<const Judgement> whole;

  /// The same for all records of one GPU.
  [[nodiscard]] std::string gpu_key() const {
    return record.host.name + '\n' +
           (record.gpu.uuid.empty() ? std::to_string(record.gpu.index) : record.gpu.uuid);
  }
};

}  // namespace gputime
