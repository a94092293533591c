#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "judge/compare/cost_change.hpp"

/// What changed between two sets of judged records. Comparing is a pure function of them.
namespace gputime::comparing {

struct SetupChange {
  std::string_view what;
  std::string before;
  std::string after;
};

/// A check whose verdict changed, or that still has none. Null where a side lacks the check.
struct VerdictChange {
  std::string_view id;
  const CheckResult* before = nullptr;
  const CheckResult* after = nullptr;
  ExitCode code = ExitCode::pass;
};

/// The verdict's name, or "missing".
[[nodiscard]] std::string_view verdict_name(const CheckResult* result);

enum class Pairing : std::uint8_t {
  compared,
  /// Different models: everything is shown, but nothing affects the exit code.
  side_by_side,
  missing,
  added,
};

[[nodiscard]] std::string_view name(Pairing pairing);

/// One reason why a GPU's exit code is not zero.
struct Blocker {
  ExitCode code = ExitCode::unfinished;
  /// A check's or a cost's id. Empty if it is about the GPU as a whole.
  std::string_view subject;
  /// The problem, worded the same for every GPU that has it, so that reports can group them.
  std::string what;
  std::string detail;
  /// The cause, also worded the same for every GPU. Empty for a cost.
  std::string cause_summary;
  bool of_cost = false;
  /// Only the OLD records are at fault, so the host need not be held back.
  bool of_old_alone = false;
};

struct GpuComparison {
  Runs before;
  Runs after;
  Pairing pairing = Pairing::compared;
  std::vector<SetupChange> setup;
  std::vector<VerdictChange> verdicts;
  std::vector<CostChange> cost_changes;
  /// Required checks that fail on both sides. They are no regression.
  std::size_t still_failing = 0;
  /// The worst exit code among the GPU's blockers.
  ExitCode code = ExitCode::pass;

  /// The record of the latest run, from NEW if the GPU is there.
  [[nodiscard]] const Record& record() const;
  [[nodiscard]] std::size_t costs_only_in_new() const;
  [[nodiscard]] std::vector<Blocker> blockers() const;
};

struct Comparison {
  RunSet before;
  RunSet after;
  /// By host and index.
  std::vector<GpuComparison> gpus;

  [[nodiscard]] std::vector<BadInput> bad_inputs() const;
  [[nodiscard]] ExitCode exit_code() const;
  [[nodiscard]] Hosts hosts_to_hold() const;
  /// NEW's faults, overrides and warnings, then OLD's overrides, then warnings that do not affect
  /// the exit code.
  [[nodiscard]] std::vector<HostFinding> notices() const;
};

enum class Match : std::uint8_t { by_uuid, as_one_gpu };

/// Several runs of a GPU on one side count together: each check by its worst verdict, and each
/// cost over all of their processes.
[[nodiscard]] Comparison compare(RunSet before, RunSet after, Match match);

/// Compares two runs, even if they are from different GPUs.
[[nodiscard]] Comparison compare(Judgement before, Judgement after);

}  // namespace gputime::comparing
