#pragma once

#include <functional>
#include <map>

#include "core/inputs.hpp"
#include "judge/policy/policy.hpp"
#include "library/audit/judging/timer_habits.hpp"

namespace gputime::auditing {

/// The medians over a situation's trials, in nanoseconds.
struct TypicalAnswer {
  double reading = 0;
  /// How long the work took. If its calls differ, this is their mean.
  double work = 0;
  double executions = 0;
  /// Whether this answer fails its check.
  bool too_short = false;
};

/// All that is to be said of one timer.
struct TimerAudit {
  Judgement judgement;
  TimerHabits habits;
  /// Lacks the situations in which the timer never answered.
  std::map<Situation, TypicalAnswer> answers;

  [[nodiscard]] const AuditSubject& timer() const { return judgement.record.timer; }
  /// Of the check that is about this situation's answers. Null if the record lacks it.
  [[nodiscard]] const Outcome* outcome_in(Situation situation) const;
  /// What the timer misses, whether or not it was required to see it.
  [[nodiscard]] std::vector<Situation> blind_spots() const;
};

/// The timers of one report.
struct TimerAudits {
  std::vector<TimerAudit> timers;
  std::vector<BadInput> bad_inputs;
};

/// Measures the rounds of `trials`, and further rounds of what `undecided` returns.
using AuditRunner =
    std::function<Record(const std::vector<Experiment>& trials,
                         const std::function<std::vector<Experiment>(const Record&)>& undecided)>;

/// The record of the timer's audit, whether `run` measures in this process or in workers.
[[nodiscard]] Record run_audit(const AuditSubject& timer, const Policy& policy,
                               const AuditRunner& run);

/// A blind spot that neither the record nor the policy requires is `unsupported`, and not a
/// failure. Throws InputError if the record cannot be judged.
[[nodiscard]] TimerAudit judge_audit(Record record, const Policy& policy = {});

}  // namespace gputime::auditing
