#include "judge/run/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <stdexcept>

#include "core/errors.hpp"
#include "core/ranges.hpp"
#include "judge/run/disturbance.hpp"
#include "judge/run/evidence_gap.hpp"

namespace gputime {
namespace {

/// The experiments that a record of this catalogue version must have for the check.
std::vector<Experiment> needs_in(const Check& check, int version) {
  std::vector<Experiment> needs;
  std::ranges::copy_if(check.covers, std::back_inserter(needs),
                       [&](const Experiment& each) { return each.since <= version; });
  needs.insert(needs.end(), check.needs.begin(), check.needs.end());
  return needs;
}

Cause likely_cause(const Check& check, const Host& host) {
  for (const std::string& suspect : check.suspects) {
    if (host.sets(suspect)) {
      return {CauseKind::variable_set,
              fmt::format("{}={} is set", suspect, host.variables.at(suspect))};
    }
  }
  return {CauseKind::violation, check.cause};
}

Figure figure_of(const Check& check, const Evidence& whole, const std::vector<Evidence>& rounds) {
  Figure figure{.name = check.figure.name,
                .unit = check.figure.unit,
                .estimate = check.figure.compute(whole),
                .side = check.bound.side,
                .bound = check.bound.compute(whole),
                .compares_phases = check.figure.compares_phases};
  figure.rounds = mapped(rounds, check.figure.compute);
  figure.allows_stray = check.logic == Logic::statistical && rounds.size() == most_rounds;
  // Comparisons ignore a NaN, and an infinite bound would allow anything.
  const auto undefined = [](const Estimate& each) {
    return std::isnan(each.value) || std::isnan(each.low) || std::isnan(each.high);
  };
  if (!std::isfinite(figure.bound) || undefined(figure.estimate) ||
      std::ranges::any_of(figure.rounds, undefined)) {
    throw std::domain_error("the figure or its bound is undefined");
  }
  return figure;
}

/// Whether a further round measured the check again. Every worker records a few samples of the
/// machine's conditions, which is not enough.
bool repeats(const Check& check, const std::vector<Experiment>& needs, const Evidence& round) {
  const bool attempted = std::ranges::none_of(
      needs, [&](const Experiment& need) { return round.attempts(need).empty(); });
  const bool only_routine_samples =
      attempted && std::ranges::count(needs, Experiment{experiment::Conditions{}}) > 0 &&
      find_gap(needs, round).status == Status::measured && find_weakness(check, round);
  return attempted && !only_routine_samples;
}

/// Turns a pass or an undecided result into an error if a round has too few samples, or impossible
/// ones. A failure stays a failure.
void require_enough(const Check& check, const std::vector<Evidence>& rounds, Outcome& outcome) {
  if (outcome.verdict != Verdict::pass && outcome.cause.kind != CauseKind::undecided) {
    return;
  }
  for (const Evidence& round : rounds) {
    if (auto weakness = find_weakness(check, round)) {
      outcome.verdict = Verdict::error;
      outcome.cause = std::move(*weakness);
      return;
    }
  }
}

class Judge {
 public:
  Judge(const Record& record, const Policy& policy)
      : evidence_(record),
        disturbances_(find_disturbances(evidence_)),
        later_disturbances_(find_later_disturbances(evidence_)),
        policy_(&policy) {}

  [[nodiscard]] const std::vector<Cause>& disturbances() const {
    return disturbances_.empty() ? later_disturbances_ : disturbances_;
  }

  [[nodiscard]] Outcome left_out(const Check& check) const {
    Outcome outcome = unjudged(check);
    outcome.cause = {CauseKind::not_selected, "the policy requires it, and the run left it out"};
    return outcome;
  }

  [[nodiscard]] Outcome outcome_of(const Check& check, const std::vector<Experiment>& needs) const {
    Outcome outcome = unjudged(check);
    try {
      decide(check, needs, outcome);
    } catch (const NotApplicable& absent) {
      outcome.verdict = Verdict::unsupported;
      outcome.required = policy_->insists_on(check.id);
      outcome.cause = {CauseKind::not_applicable, absent.what()};
    } catch (const std::domain_error& flaw) {
      outcome.verdict = Verdict::error;
      outcome.cause = {CauseKind::bad_samples,
                       fmt::format("the samples cannot be judged: {}", flaw.what())};
    }
    return outcome;
  }

  /// Returns an outcome if the samples violate a check that the run did not select.
  [[nodiscard]] std::optional<Outcome> violation_of(const Check& check) const {
    if (check.covers.empty()) {
      return std::nullopt;
    }
    // A further round counts only if it repeated these too. Otherwise it has no samples to judge.
    std::vector<Experiment> needs = check.needs;
    std::ranges::copy_if(check.covers, std::back_inserter(needs), [&](const Experiment& each) {
      return !evidence_.round(0).measured(each).empty() &&
             !evidence_.round(1).measured(each).empty();
    });
    Outcome outcome = outcome_of(check, needs);
    outcome.unselected = true;
    outcome.notes.emplace_back("the run did not select this check, but its samples violate it");
    return outcome.verdict == Verdict::fail ? std::optional{outcome} : std::nullopt;
  }

 private:
  [[nodiscard]] Outcome unjudged(const Check& check) const {
    const Record& record = evidence_.record();
    return {.check = &check,
            .required = policy_->lists(check),
            .rerun = fmt::format(
                "gputime run {}{} --device {}", check.id,
                std::max(record.level, check.level) == Level::full ? " --level full" : "",
                record.gpu.index)};
  }

  void decide(const Check& check, const std::vector<Experiment>& needs, Outcome& outcome) const {
    std::vector<Evidence> complete;
    Evidence::Rounds counted;
    EvidenceGap gap;
    for (int number = 0; number < most_rounds; ++number) {
      const Evidence round = evidence_.round(number);
      if (number >= round_count && !repeats(check, needs, round)) {
        continue;
      }
      if (EvidenceGap found = find_gap(needs, round); found.status == Status::measured) {
        complete.push_back(round);
        counted.set(number);
      } else {
        gap.include(std::move(found));
      }
    }
    if (gap.status == Status::measured) {
      // Any sample can break an invariant, even one that was taken for another check.
      conclude(check, check.logic == Logic::invariant ? evidence_ : evidence_.rounds(counted),
               complete, outcome);
      require_enough(check, complete, outcome);
      return;
    }
    // An invariant that is broken in one round fails, even if the other round is incomplete.
    if (check.logic == Logic::invariant && !complete.empty()) {
      Outcome partial = outcome;
      try {
        conclude(check, complete.front(), complete, partial);
      } catch (const NotApplicable&) {
        // "Not applicable" in this round must not hide an error in the other.
        partial.verdict = Verdict::unsupported;
      }
      if (partial.verdict == Verdict::fail) {
        outcome = std::move(partial);
        return;
      }
    }
    report_gap(check, gap, outcome);
  }

  void report_gap(const Check& check, const EvidenceGap& gap, Outcome& outcome) const {
    outcome.verdict = gap.status == Status::error ? Verdict::error : Verdict::unsupported;
    outcome.cause = gap.cause;
    if (gap.cause.kind == CauseKind::gpu_neighbour) {
      outcome.verdict = Verdict::inconclusive;
      if (const auto seen = std::ranges::find(disturbances_, gap.cause.kind, &Cause::kind);
          seen != disturbances_.end()) {
        outcome.cause = *seen;
      }
    } else if (gap.status == Status::excused &&
               std::ranges::any_of(check.excuses, [&](const Excuse& excuse) {
                 return excuse.applies(evidence_.record());
               })) {
      outcome.required = policy_->insists_on(check.id);
    }
  }

  void conclude(const Check& check, const Evidence& whole, const std::vector<Evidence>& rounds,
                Outcome& outcome) const {
    Figure& figure = outcome.figure.emplace(figure_of(check, whole, rounds));
    if (const Tolerance* tolerance = policy_->tolerance_for(check.id, whole.record())) {
      outcome.notes.push_back(fmt::format("the policy replaced its bound of {}",
                                          format_quantity(figure.bound, figure.unit)));
      figure.bound = tolerance->bound;
    }
    outcome.verdict = decide_verdict(figure, check.logic);
    if (rounds.size() > round_count) {
      outcome.notes.push_back(fmt::format("judged on {} rounds", rounds.size()));
    }
    if (std::string note = check.note ? check.note(whole) : ""; !note.empty()) {
      outcome.notes.push_back(std::move(note));
    }
    auto disturbance = disturbance_of(disturbances_, check, outcome.verdict);
    if (!disturbance && rounds.size() > round_count) {
      disturbance = disturbance_of(later_disturbances_, check, outcome.verdict);
    }
    if (disturbance) {
      outcome.verdict = Verdict::inconclusive;
      outcome.cause = *disturbance;
    } else if (outcome.verdict == Verdict::inconclusive) {
      outcome.cause = {CauseKind::undecided,
                       "the rounds disagree, or the interval crosses the bound"};
    } else if (outcome.verdict == Verdict::fail) {
      if (const std::string limit = check.known_limit ? check.known_limit(whole) : "";
          !limit.empty()) {
        throw NotApplicable(limit);
      }
      outcome.cause = likely_cause(check, whole.record().host);
      outcome.observed = check.observation ? check.observation(whole) : "";
    }
  }

  Evidence evidence_;
  std::vector<Cause> disturbances_;
  std::vector<Cause> later_disturbances_;
  const Policy* policy_;
};

/// The checks that the policy requires of this record, whether or not they were run. A pattern
/// selects checks within the record's level and catalogue version. If it matches none there, it
/// selects from the whole catalogue.
std::set<const Check*> demanded(const Policy& policy, const Record& record, const Catalogue& all) {
  std::set<const Check*> checks;
  for (const Rule& rule : policy.required) {
    const Selection within = select({rule.pattern}, record.level, record.catalogue_version, all);
    for (const Check* check :
         within.empty() ? select({rule.pattern}, Level::full, INT_MAX, all) : within) {
      if (policy.lists(*check)) {
        checks.insert(check);
      }
    }
  }
  return checks;
}

}  // namespace

Verdict decide_verdict(const Figure& figure, Logic logic) {
  const auto ruled_out = [&](const Estimate& round) {
    return !figure.allows(figure.side == Side::at_most ? round.low : round.high);
  };
  if (figure.allows(figure.worst())) {
    return Verdict::pass;
  }
  const auto first = std::views::take(figure.rounds, round_count);
  const auto against = std::ranges::count_if(figure.rounds, ruled_out);
  const bool has_stray = std::ranges::any_of(figure.rounds, [&](const Estimate& round) {
    return !ruled_out(round) && figure.may_stray(round);
  });
  // Rounds that were added for another check do not undo a failure in the first ones.
  return logic == Logic::invariant || std::ranges::all_of(first, ruled_out) ||
                 against + (has_stray ? 1 : 0) == std::ssize(figure.rounds)
             ? Verdict::fail
             : Verdict::inconclusive;
}

Judgement judge(Record record, const Policy& policy, const Catalogue& checks) {
  if (record.is_audit() && std::ranges::none_of(checks, &Check::is_of_audit)) {
    throw InputError("the record is of a timer's audit, not of a run; `gputime report` reads it");
  }
  if (const int known = catalogue_version(checks); record.catalogue_version > known) {
    throw InputError(fmt::format("the record has catalogue version {}, and gputime {} knows {}",
                                 record.catalogue_version, tool_version(), known));
  }
  Judgement judgement{.record = std::move(record)};
  const Record& judged = judgement.record;
  try {
    const Judge judge(judged, policy);
    const Selection run = select(judged.selection, judged.level, judged.catalogue_version, checks);
    const std::set<const Check*> required = demanded(policy, judged, checks);
    for (const Check& check : checks) {
      // A selection is in the catalogue's order.
      if (std::ranges::binary_search(run, &check)) {
        judgement.outcomes.push_back(
            judge.outcome_of(check, needs_in(check, judged.catalogue_version)));
        continue;
      }
      judgement.partial =
          judgement.partial || (check.level <= judged.level &&
                                check.since <= judged.catalogue_version && policy.lists(check));
      if (auto violation = judge.violation_of(check)) {
        judgement.outcomes.push_back(std::move(*violation));
      } else if (required.contains(&check)) {
        judgement.outcomes.push_back(judge.left_out(check));
      }
    }
    judgement.disturbances = judge.disturbances();
  } catch (const std::domain_error& flaw) {
    throw InputError(flaw.what());
  }
  finish_judging(judgement, policy);
  return judgement;
}

std::vector<Experiment> undecided_experiments(const Judgement& so_far) {
  Selection undecided;
  for (const Outcome& outcome : so_far.outcomes) {
    if (outcome.exit_code() == ExitCode::inconclusive &&
        outcome.cause.kind == CauseKind::undecided) {
      undecided.push_back(outcome.check);
    }
  }
  return needs_of(so_far.disturbances.empty() ? undecided : Selection{});
}

}  // namespace gputime
