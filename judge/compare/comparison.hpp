#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "judge/compare/cost_change.hpp"
#include "judge/fleet/triage.hpp"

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

  /// Why NEW has its verdict.
  [[nodiscard]] Cause cause() const;
};

/// The verdict's name, or "missing".
[[nodiscard]] std::string_view verdict_name(const CheckResult* result);

enum class Pairing : std::uint8_t {
  compared,
  /// Different models: differences are only shown, and NEW answers for its own checks.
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
  /// The cause, also worded the same for every GPU.
  std::string cause_summary;
  Action action = Action::rerun;
  /// For a cost, as a share of OLD's. Zero otherwise.
  double rise = 0;
  Remedy remedy = Remedy::none;
};

struct GpuComparison {
  /// All of the GPU's runs, also those that cannot serve for its costs.
  Runs before;
  Runs after;
  Pairing pairing = Pairing::compared;
  std::vector<SetupChange> setup;
  std::vector<VerdictChange> verdicts;
  std::vector<CostChange> cost_changes;
  /// Required checks that fail on both sides. They are no regression.
  std::size_t still_failing = 0;
  std::vector<Blocker> blockers;
  /// The worst exit code among the GPU's blockers.
  ExitCode code = ExitCode::pass;

  /// The record of the latest run, from NEW if the GPU is there.
  [[nodiscard]] const Record& record() const;
  /// Null if the cost was not compared.
  [[nodiscard]] const CostChange* change_of(const Cost& cost) const;
};

/// The costs of all compared GPUs of one model that were quiet on both sides.
struct GpuPool {
  std::string model;
  std::vector<PooledChange> changes;
};

/// A change of one cost, on one GPU or on a pool. Both figures are shares of OLD's cost.
struct NotableChange {
  const Cost* cost = nullptr;
  double change = 0;
  double detectable = 0;
  Change result = Change::ok;
};

struct Comparison {
  RunSet before;
  RunSet after;
  /// By host and index.
  std::vector<GpuComparison> gpus;
  /// Only for models with several such GPUs.
  std::vector<GpuPool> pools;
  /// What the policy changed for the costs.
  std::vector<HostFinding> cost_notices;

  [[nodiscard]] std::vector<BadInput> bad_inputs() const;
  [[nodiscard]] ExitCode exit_code() const;
  /// Whether both sides have GPUs, and none of them is on both.
  [[nodiscard]] bool shares_no_gpu() const;
  [[nodiscard]] std::vector<HostGroup> host_groups() const;
  [[nodiscard]] Hosts hosts_to_hold() const;
  /// The largest of the changes with the gravest result. Nothing if no cost was compared.
  [[nodiscard]] std::optional<NotableChange> largest_change() const;
  /// NEW's faults, overrides and warnings, then OLD's faults and overrides, then warnings that do
  /// not affect the exit code.
  [[nodiscard]] std::vector<HostFinding> notices() const;
};

enum class Match : std::uint8_t { by_uuid, as_one_gpu };

/// Several runs of a GPU on one side count together: each check by its worst verdict, and each
/// cost over all of their processes.
[[nodiscard]] Comparison compare(RunSet before, RunSet after, Match match,
                                 const Policy& policy = {});

/// Compares two runs, even if they are from different GPUs.
[[nodiscard]] Comparison compare(Judgement before, Judgement after);

}  // namespace gputime::comparing
