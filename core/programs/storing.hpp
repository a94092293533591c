#pragma once

#include <vector>

#include "core/programs/shrinking.hpp"
#include "core/record.hpp"

/// What a record keeps of generated programs.
namespace gputime::experiment {

[[nodiscard]] constexpr Stage stage_of(programs::Session session) {
  using enum programs::Session;
  if (session == untraced || session == reattached) {
    return session == untraced ? Stage::last : Stage::reattach;
  }
  // After the traced costs, which their threads would disturb.
  return session == own_clock ? Stage::last_traced : Stage::annotated;
}

/// A measurement has these for each rule that applied.
struct RuleCounts {
  Count judged;
  Count broken;
  /// Negative while the rule holds. Only for a rule that has a margin.
  Count excess;
};

struct GeneratedPrograms {
  programs::Session session;
  Experiment experiment{stage_of(session), {"generated", name(session)}, 4};
  Count first_seed = experiment.count("first_seed");
  Count programs = experiment.count("programs");
  Count operations = experiment.count("operations");
  Count expired = experiment.count("expired");

  [[nodiscard]] RuleCounts of(const programs::RuleInfo& rule) const {
    return {of(rule.name, "judged"), of(rule.name, "broken"), of(rule.name, "excess_ns")};
  }
  [[nodiscard]] Count exposed(programs::Exposed kind) const { return of("exposed", name(kind)); }

 private:
  [[nodiscard]] Count of(std::string_view group, std::string_view key) const {
    return experiment.count(std::string{group}.append("/").append(key));
  }
};

}  // namespace gputime::experiment

namespace gputime::programs {

void store(const Tally& tally, Session session, Measurement& result);
/// Stores it as series with one value for each operation, in place of any other of that rule.
void store(const Counterexample& example, Measurement& result);

[[nodiscard]] bool has_shrunk_program(const Measurement& measurement);
/// In the order of `rules`. Throws std::domain_error for one that is damaged.
[[nodiscard]] std::vector<Counterexample> counterexamples_in(const Measurement& measurement,
                                                             Session session);

}  // namespace gputime::programs
