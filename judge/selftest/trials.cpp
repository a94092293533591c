#include "judge/selftest/trials.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/errors.hpp"
#include "judge/compare/run_comparison.hpp"
#include "suites/catalogue.hpp"

namespace gputime {
namespace {

bool belongs_to_trial(const Check& check, const FaultInfo& fault) {
  if (fault.symptom == Symptom::none) {
    return std::ranges::any_of(enumerators<Clock>, [&](const auto& clock) {
      return std::ranges::count(check.needs, Experiment{experiment::ClockReadings{clock.value}}) >
             0;
    });
  }
  // No check bounds an absolute cost, so use those that record launches and the cost table.
  return fault.symptom == Symptom::regression
             ? check.id == "streams.no_stalls" || check.id == "streams.rare_stalls"
             : std::ranges::count(check.faults, fault.value) > 0;
}

/// With the checks of one level, in a selftest that goes up to `highest`.
Trial trial_of(const FaultInfo& fault, Level level, Level highest) {
  Trial trial{&fault, level};
  for (const Check* check : select({"*"}, highest)) {
    if (check->level == level && belongs_to_trial(*check, fault)) {
      trial.checks.push_back(check->id);
      // Another rule may break too, and wrongly take the lead.
      if (check->observation) {
        trial.rivals = {check->suite()};
      }
    }
  }
  return trial;
}

}  // namespace

const FaultInfo& fault_named(const std::string& text) {
  if (const auto fault = value_named(faults, text)) {
    return row_of(faults, *fault);
  }
  std::string known;
  for (const FaultInfo& fault : faults) {
    known += fmt::format("\n  {:<22} {}", fault.name, fault.summary);
  }
  throw InputError(fmt::format("no fault is named \"{}\". The faults are:{}", text, known));
}

std::vector<Trial> plan_trials(const std::vector<std::string>& patterns, Level level) {
  std::set<const FaultInfo*> chosen;
  for (const std::string& pattern : patterns.empty() ? std::vector<std::string>{"*"} : patterns) {
    bool matched = false;
    for (const FaultInfo& fault : faults) {
      if (fnmatch(pattern.c_str(), std::string{fault.name}.c_str(), 0) == 0) {
        matched = true;
        chosen.insert(&fault);
      }
    }
    if (!matched) {
      chosen.insert(&fault_named(pattern));
    }
  }
  std::vector<Trial> trials;
  for (const FaultInfo* fault : chosen) {
    for (const auto& each_level : enumerators<Level>) {
      if (Trial trial = trial_of(*fault, each_level.value, level); !trial.checks.empty()) {
        trials.push_back(std::move(trial));
      }
    }
  }
  if (trials.empty()) {
    throw InputError("no check of this level catches those faults");
  }
  return trials;
}

std::vector<std::string> control_checks(const std::vector<Trial>& trials, Level level) {
  std::set<std::string> checks;
  for (const Trial& trial : trials) {
    if (trial.level == level) {
      checks.insert(trial.checks.begin(), trial.checks.end());
    }
  }
  return {checks.begin(), checks.end()};
}

std::string objection_to(const FaultInfo& fault, Sharing sharing) {
  if (fault.value != "neighbour"_fault || sharing == Sharing::time_sliced) {
    return {};
  }
  return fmt::format("{}, so {}", row_of(sharings, sharing).description,
                     sharing == Sharing::mps
                         ? "killing a neighbour in mid-kernel could harm other clients"
                         : "no neighbour can run");
}

Verdict expected_verdict(Symptom symptom) {
  static const std::map<Symptom, Verdict> verdicts{{Symptom::violation, Verdict::fail},
                                                   {Symptom::regression, Verdict::pass},
                                                   {Symptom::disturbance, Verdict::inconclusive},
                                                   {Symptom::absence, Verdict::unsupported},
                                                   {Symptom::crash, Verdict::error},
                                                   {Symptom::none, Verdict::pass}};
  return verdicts.at(symptom);
}

void judge_trial(Trial& trial, const Judgement& faulty) {
  const Verdict expected = expected_verdict(trial.fault->symptom);
  trial.miss("no check for it can run here");
  const auto is_named = [&](const Outcome& outcome) {
    return std::ranges::count(trial.checks, outcome.id()) > 0;
  };
  const Outcome* lead = nullptr;
  for (const Outcome& outcome : faulty.outcomes) {
    if (outcome.verdict == Verdict::fail &&
        (lead == nullptr || outcome.lead_rank() < lead->lead_rank())) {
      lead = &outcome;
    }
    const bool absent_here =
        outcome.verdict == Verdict::unsupported && !outcome.figure && !outcome.required;
    if (is_named(outcome) && outcome.verdict == expected) {
      trial.verdict = TrialVerdict::caught;
    } else if (is_named(outcome) && !absent_here) {
      trial.misses.push_back(outcome);
    }
  }
  if (!trial.misses.empty()) {
    trial.miss(
        fmt::format("{} says {}", trial.misses.front().id(), name(trial.misses.front().verdict)));
  } else if (lead != nullptr && !is_named(*lead) && !lead->unselected) {
    trial.misses.push_back(*lead);
    trial.miss(fmt::format("the report leads with {}, which is not about this fault", lead->id()));
  }
}

void judge_trial_against(Trial& trial, Judgement healthy, Judgement faulty) {
  trial.miss("compare sees no regression");
  if (comparing::compare(std::move(healthy), std::move(faulty)).exit_code() ==
      ExitCode::violation) {
    trial.verdict = TrialVerdict::caught;
  }
}

}  // namespace gputime
