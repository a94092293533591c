#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "judge/compare/gpu_costs.hpp"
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
  /// The run that `after` is from, or else NEW's latest.
  const JudgedRecord* run = nullptr;
  ExitCode code = ExitCode::pass;

  /// Why NEW has its verdict.
  [[nodiscard]] Cause cause() const;
};

/// The verdict's name, or "missing".
[[nodiscard]] std::string_view verdict_name(const CheckResult* result);

enum class Pairing : std::uint8_t {
  compared,
  /// Different models: differences are only shown, and NEW must pass its own checks.
  side_by_side,
  missing,
  added,
};

struct GpuComparison {
  /// All of the GPU's runs, also those that cannot serve for its costs.
  Runs before;
  Runs after;
  Pairing pairing = Pairing::compared;
  std::vector<SetupChange> setup;
  std::vector<VerdictChange> verdicts;
  std::vector<GpuCost> cost_changes;
  /// How many required checks fail on both sides.
  std::size_t still_failing = 0;
  /// All that keeps the GPU from passing. Those about a check or a cost have its id.
  std::vector<Item> concerns;
  /// The worst status among the concerns.
  ExitCode code = ExitCode::pass;

  /// The record of the latest run, from NEW if the GPU is there.
  [[nodiscard]] const Record& record() const;
  /// Null if the cost was not compared.
  [[nodiscard]] const GpuCost* change_of(const Cost& cost) const;
};

/// The costs of all compared GPUs of one model that were quiet on both sides.
struct GpuPool {
  std::string model;
  std::vector<PooledCost> changes;
};

/// A change of one cost, on one GPU or on a pool.
struct NotableChange {
  const Cost* cost = nullptr;
  const Difference* difference = nullptr;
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
  /// Null if the GPU's model has no pool, or the pool lacks the cost.
  [[nodiscard]] const PooledCost* pooled(const GpuComparison& gpu, const Cost& cost) const;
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
