#pragma once

#include "judge/policy/policy.hpp"
#include "judge/verdict.hpp"
#include "suites/catalogue.hpp"

namespace gputime {

/// Judges every check within the record's own selection, level and catalogue version. A check
/// outside them that the policy requires is an `error`. Any other appears only if the samples
/// violate it; see `Check::covers`.
/// Throws InputError for a record from a newer catalogue, whose checks would go unjudged.
[[nodiscard]] Judgement judge(Record record, const Policy& policy = {},
                              const Catalogue& checks = catalogue());

/// A check passes if each round's figure and the whole interval over all rounds are within the
/// bound. Otherwise an invariant fails. A statistical check fails only if each round's whole
/// interval is beyond the bound, and is otherwise inconclusive. See `Figure::may_stray` for the
/// exception.
[[nodiscard]] Verdict decide_verdict(const Figure& figure, Logic logic);

/// What further rounds must measure for the required checks that are still undecided. Nothing on a
/// disturbed machine, where more samples would not help.
[[nodiscard]] std::vector<Experiment> undecided_experiments(const Judgement& so_far);

}  // namespace gputime
