#include "judge/run/judge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "judge/run/disturbance.hpp"
#include "suites/catalogue.hpp"

namespace gputime {
namespace {

/// Why a check has no evidence to go on.
struct Gap {
  Status status = Status::measured;
  std::string cause;
};

/// A reading without its witness, or the reverse, means that samples were lost.
bool unpaired(const Measurement& attempt) {
  const auto witness = attempt.series.find("witness_ns");
  return attempt.status == Status::measured && witness != attempt.series.end() &&
         std::ranges::any_of(std::array{"reading_ns", "synced_ns"}, [&](std::string_view key) {
           const auto paired = attempt.series.find(key);
           return paired != attempt.series.end() && paired->second.size() != witness->second.size();
         });
}

auto gravity(Status status) {
  constexpr std::array order{Status::measured, Status::excused, Status::unsupported, Status::error};
  return std::ranges::find(order, status) - order.begin();
}

/// The gravest among the check's experiments in one round, so that an excuse hides no error.
Gap gap_in(const Check& check, const Evidence& round) {
  Gap gap;
  for (const Experiment& need : check.needs) {
    const auto attempts = round.attempts(need);
    if (attempts.empty()) {
      return {Status::error, fmt::format("the record lacks a round of {}", need.id)};
    }
    for (const Measurement* attempt : attempts) {
      if (unpaired(*attempt)) {
        return {Status::error, fmt::format("the series of {} differ in length", need.id)};
      }
      if (gravity(attempt->status) > gravity(gap.status)) {
        const bool names_step = attempt->problem.find(need.id) != std::string::npos;
        gap = {attempt->status, attempt->status != Status::error || names_step
                                    ? attempt->problem
                                    : fmt::format("{}: {}", need.id, attempt->problem)};
      }
    }
  }
  return gap;
}

std::string likely_cause(const Check& check, const Host& host) {
  for (const std::string& suspect : check.suspects) {
    const auto set = host.variables.find(suspect);
    if (set != host.variables.end() && !set->second.empty() && set->second != "0") {
      return fmt::format("{}={} is set", suspect, set->second);
    }
  }
  return check.cause;
}

Figure figure_of(const Check& check, const Evidence& whole, const std::vector<Evidence>& rounds) {
  Figure figure{.name = check.figure.name,
                .unit = check.figure.unit,
                .estimate = check.figure.compute(whole),
                .side = check.bound.side,
                .bound = check.bound.compute(whole)};
  for (const Evidence& round : rounds) {
    figure.rounds.push_back(check.figure.compute(round));
  }
  // Comparisons skip over a NaN, and an endless bound would allow anything.
  const auto undefined = [](const Estimate& each) {
    return std::isnan(each.value) || std::isnan(each.low) || std::isnan(each.high);
  };
  if (!std::isfinite(figure.bound) || undefined(figure.estimate) ||
      std::ranges::any_of(figure.rounds, undefined)) {
    throw std::domain_error("the figure or its bound is undefined");
  }
  return figure;
}

class Judge {
 public:
  Judge(const Record& record, const Policy& policy)
      : evidence_(record), disturbances_(evidence_), policy_(&policy) {}

  [[nodiscard]] const Disturbances& disturbances() const { return disturbances_; }

  [[nodiscard]] Outcome outcome_of(const Check& check, bool selected) const {
    const Record& record = evidence_.record();
    Outcome outcome{.id = check.id,
                    .claim = check.claim,
                    .required = policy_->lists(check.id),
                    .rerun = fmt::format(
                        "gputime run {}{} --device {}", check.id,
                        std::max(record.level, check.level) == Level::full ? " --level full" : "",
                        record.gpu.index)};
    if (!selected) {
      outcome.cause = "the policy requires it, and the run left it out";
      return outcome;
    }
    try {
      decide(check, outcome);
    } catch (const NotApplicable& absent) {
      outcome.verdict = Verdict::unsupported;
      outcome.required = policy_->insists_on(check.id);
      outcome.cause = absent.what();
    } catch (const std::domain_error& flaw) {
      outcome.verdict = Verdict::error;
      outcome.cause = fmt::format("the samples cannot be judged: {}", flaw.what());
    }
    return outcome;
  }

 private:
  void decide(const Check& check, Outcome& outcome) const {
    std::vector<Evidence> complete;
    Gap gap;
    for (int number = 0; number < round_count; ++number) {
      const Evidence round = evidence_.round(number);
      if (Gap found = gap_in(check, round); found.status == Status::measured) {
        complete.push_back(round);
      } else if (gravity(found.status) > gravity(gap.status)) {
        gap = std::move(found);
      }
    }
    if (gap.status == Status::measured) {
      conclude(check, evidence_, complete, outcome);
      return;
    }
    // A broken invariant stands, whatever became of the other round.
    if (check.logic == Logic::invariant && !complete.empty()) {
      Outcome partial = outcome;
      try {
        conclude(check, complete.front(), complete, partial);
      } catch (const NotApplicable&) {
        // One round's excuse does not cover what became of the other.
        partial.verdict = Verdict::unsupported;
      }
      if (partial.verdict == Verdict::fail) {
        outcome = std::move(partial);
        return;
      }
    }
    outcome.verdict = gap.status == Status::error ? Verdict::error : Verdict::unsupported;
    if (gap.status == Status::excused) {
      outcome.required = policy_->insists_on(check.id);
    }
    outcome.cause = gap.cause;
  }

  void conclude(const Check& check, const Evidence& whole, const std::vector<Evidence>& rounds,
                Outcome& outcome) const {
    Figure& figure = outcome.figure.emplace(figure_of(check, whole, rounds));
    if (const Tolerance* tolerance = policy_->tolerance_for(check.id, whole.record())) {
      outcome.notes.push_back(fmt::format("the policy replaced its bound of {}",
                                          format_quantity(figure.bound, figure.unit)));
      figure.bound = tolerance->bound;
    }
    outcome.verdict = weigh(figure, check.logic);
    if (std::string note = check.note ? check.note(whole) : ""; !note.empty()) {
      outcome.notes.push_back(std::move(note));
    }
    if (const auto found = disturbances_.affecting(check.exposure); !found.empty()) {
      outcome.verdict = Verdict::inconclusive;
      outcome.cause = fmt::format("{}", fmt::join(found, "; "));
    } else if (outcome.verdict == Verdict::inconclusive) {
      outcome.cause = "the rounds disagree, or the interval crosses the bound";
    } else if (outcome.verdict == Verdict::fail) {
      if (const std::string limit = check.known_limit ? check.known_limit(whole) : "";
          !limit.empty()) {
        throw NotApplicable(limit);
      }
      outcome.cause = likely_cause(check, whole.record().host);
    }
  }

  Evidence evidence_;
  Disturbances disturbances_;
  const Policy* policy_;
};

/// What the policy requires of this record, whether or not it was run. A pattern asks for its
/// checks at the record's level and catalogue version, or for all of them if there are none.
std::set<const Check*> demanded(const Policy& policy, const Record& record) {
  std::set<const Check*> checks;
  for (const Rule& rule : policy.required) {
    const Selection within = select({rule.pattern}, record.level, record.catalogue_version);
    for (const Check* check : within.empty() ? select({rule.pattern}, Level::full) : within) {
      if (policy.lists(check->id)) {
        checks.insert(check);
      }
    }
  }
  return checks;
}

}  // namespace

Verdict weigh(const Figure& figure, Logic logic) {
  const auto ruled_out = [&](const Estimate& round) {
    return !figure.allows(figure.side == Side::at_most ? round.low : round.high);
  };
  if (figure.allows(figure.worst())) {
    return Verdict::pass;
  }
  return logic == Logic::invariant || std::ranges::all_of(figure.rounds, ruled_out)
             ? Verdict::fail
             : Verdict::inconclusive;
}

Judgement judge(Record record, const Policy& policy) {
  if (record.catalogue_version > catalogue_version) {
    throw InputError(fmt::format("the record has catalogue version {}, and gputime {} knows {}",
                                 record.catalogue_version, tool_version(), catalogue_version));
  }
  Judgement judgement{.record = std::move(record)};
  const Record& judged = judgement.record;
  try {
    const Judge judge(judged, policy);
    const Selection run = select(judged.selection, judged.level, judged.catalogue_version);
    const std::set<const Check*> required = demanded(policy, judged);
    for (const Check& check : catalogue()) {
      const bool selected = std::ranges::count(run, &check) > 0;
      if (selected || required.contains(&check)) {
        judgement.outcomes.push_back(judge.outcome_of(check, selected));
      }
    }
    judgement.disturbances = judge.disturbances().affecting(Exposure::any_disturbance);
  } catch (const std::domain_error& flaw) {
    throw InputError(flaw.what());
  }
  finish_judging(judgement, policy);
  return judgement;
}

}  // namespace gputime
