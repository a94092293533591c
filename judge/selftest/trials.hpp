#pragma once

#include <string>
#include <vector>

#include "judge/verdict.hpp"

/// Which checks must catch each fault, and whether they did.
namespace gputime {

enum class TrialVerdict : std::uint8_t { skipped, missed, caught };

/// A fault, the checks of one level that name it, and whether they caught it.
struct Trial {
  const FaultInfo* fault;
  Level level;
  std::vector<std::string> checks;
  /// Patterns of other checks that are run too, and that must not lead the report.
  std::vector<std::string> rivals;
  TrialVerdict verdict = TrialVerdict::skipped;
  /// Why the fault was not caught.
  std::string reason;
  /// The checks that gave another verdict than the expected one.
  std::vector<Outcome> misses;

  void miss(std::string why) {
    verdict = TrialVerdict::missed;
    reason = std::move(why);
  }
};

/// Throws InputError, with the list of faults, if there is none of that name.
[[nodiscard]] const FaultInfo& fault_named(const std::string& text);

/// For the faults that match the globs, or for all if there are none. Throws InputError.
[[nodiscard]] std::vector<Trial> plan_trials(const std::vector<std::string>& patterns, Level level);

/// The checks of one level's trials. They are first run without a fault, since a check that always
/// fails proves nothing.
[[nodiscard]] std::vector<std::string> control_checks(const std::vector<Trial>& trials,
                                                      Level level);

/// Why the fault must not be injected on a GPU that is shared in this way. Empty if it may be.
[[nodiscard]] std::string objection_to(const FaultInfo& fault, Sharing sharing);

/// The verdict that a check must give under a fault with this symptom.
[[nodiscard]] Verdict expected_verdict(Symptom symptom);

void judge_trial(Trial& trial, const Judgement& faulty);
/// For `Symptom::regression`, which only a comparison with a healthy run can show.
void judge_trial_against(Trial& trial, Judgement healthy, Judgement faulty);

}  // namespace gputime
