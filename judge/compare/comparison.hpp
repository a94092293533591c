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
  const Result* before = nullptr;
  const Result* after = nullptr;
  ExitCode code = ExitCode::pass;
};

/// The verdict's name, or "missing".
[[nodiscard]] std::string_view verdict_name(const Result* result);

enum class Pairing : std::uint8_t {
  compared,
  /// Different models: everything is shown, and nothing is gated.
  side_by_side,
  missing,
  added,
};

[[nodiscard]] std::string_view name(Pairing pairing);

/// One reason why a GPU's exit code is not zero.
struct Concern {
  ExitCode code = ExitCode::unfinished;
  /// A check's or a cost's id. Empty if it is about the GPU as a whole.
  std::string_view subject;
  /// In words that GPUs with the same trouble share.
  std::string what;
  std::string detail;
  bool of_cost = false;
  /// Then the host itself gives no cause to hold it back.
  bool of_old_alone = false;
};

struct GpuComparison {
  Runs before;
  Runs after;
  Pairing pairing = Pairing::compared;
  std::vector<SetupChange> setup;
  std::vector<VerdictChange> verdicts;
  std::vector<Drift> drifts;
  /// Required checks that fail on both sides. They are no regression.
  std::size_t still_failing = 0;
  /// The worst among its concerns.
  ExitCode code = ExitCode::pass;

  /// The latest run's, from the new side if there is one.
  [[nodiscard]] const Record& record() const;
  [[nodiscard]] std::size_t costs_only_in_new() const;
  [[nodiscard]] std::vector<Concern> concerns() const;
};

struct Comparison {
  Batch before;
  Batch after;
  /// By host and index.
  std::vector<GpuComparison> gpus;

  [[nodiscard]] std::vector<BadInput> bad_inputs() const;
  [[nodiscard]] ExitCode exit_code() const;
  [[nodiscard]] Hosts hosts_to_hold() const;
};

enum class Match : std::uint8_t { by_uuid, as_one_gpu };

/// Several runs of a GPU on one side count together: each check by its gravest verdict, and each
/// cost over all of their processes.
[[nodiscard]] Comparison compare(Batch before, Batch after, Match match);

/// Two runs, whichever GPUs they are of.
[[nodiscard]] Comparison compare(Judgement before, Judgement after);

}  // namespace gputime::comparing
