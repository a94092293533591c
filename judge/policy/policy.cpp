#include "judge/policy/policy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>

#include "judge/policy/policy_values.hpp"

namespace gputime {
namespace {

bool has_words(std::string name, std::string words) {
  std::ranges::replace(name, '-', ' ');
  std::ranges::replace(words, '-', ' ');
  return fnmatch(fmt::format("* {} *", words).c_str(), fmt::format(" {} ", name).c_str(),
                 FNM_CASEFOLD) == 0;
}

bool any_has(const std::vector<Rule>& rules, const std::string& id) {
  return std::ranges::any_of(rules, [&](const Rule& rule) { return rule.checks.contains(id); });
}

void describe_list(std::string_view lead, const std::vector<Rule>& rules, Judgement& judgement) {
  if (rules.empty()) {
    return;
  }
  std::vector<std::string_view> patterns(rules.size());
  std::ranges::transform(rules, patterns.begin(), &Rule::pattern);
  judgement.overrides.push_back(
      fmt::format("{}: {} ({})", lead, fmt::join(patterns, ", "), rules.front().origin));
}

void describe_tolerances(const Policy& policy, Judgement& judgement) {
  std::set<const Tolerance*> described;
  for (const Outcome& outcome : judgement.outcomes) {
    const Tolerance* tolerance = policy.tolerance_for(outcome.id(), judgement.record);
    if (outcome.figure && tolerance != nullptr && described.insert(tolerance).second) {
      const Rule& rule = tolerance->rule;
      judgement.overrides.push_back(fmt::format(
          "the bound of {} is set to {} {}{}{} ({})", rule.pattern, phrase(outcome.figure->side),
          format_quantity(tolerance->bound, outcome.figure->unit), rule.reason.empty() ? "" : ": ",
          rule.reason, rule.origin));
    }
  }
}

/// A waiver covers only `fail` and `inconclusive`, not a check that crashed or could not run.
void apply(const Waiver& waiver, Judgement& judgement) {
  const Rule& rule = waiver.rule;
  const std::string terms =
      fmt::format("waived until {}: {}", format_date(waiver.expires), rule.reason);
  bool waived = false;
  bool passed = false;
  bool unmeasured = false;
  bool taken = false;
  for (Outcome& outcome : judgement.outcomes) {
    if (!rule.checks.contains(outcome.id())) {
      continue;
    }
    if (outcome.verdict == Verdict::fail || outcome.verdict == Verdict::inconclusive) {
      outcome.notes.push_back(
          fmt::format("without the waiver, {}: {}", name(outcome.verdict), outcome.cause.text));
      outcome.verdict = Verdict::waived;
      outcome.cause = {CauseKind::waiver, terms};
      waived = true;
    } else {
      passed = passed || outcome.verdict == Verdict::pass;
      taken = taken || outcome.verdict == Verdict::waived;
      unmeasured = unmeasured || outcome.exit_code() == ExitCode::unfinished;
    }
  }
  if (waived) {
    judgement.overrides.push_back(fmt::format("{} is {} ({})", rule.pattern, terms, rule.origin));
  }
  const auto warn = [&](std::string_view what) {
    judgement.warnings.push_back(
        fmt::format("the waiver of {} {} ({})", rule.pattern, what, rule.origin));
  };
  if (unmeasured) {
    warn("does not cover a check that could not run");
  } else if (!waived && (passed || taken)) {
    warn(taken ? "is not needed: an earlier one covers it" : "is not needed: nothing in it failed");
  }
}

}  // namespace

bool Scope::admits(const Record& record) const {
  if (!gpu.empty() && !has_words(record.gpu.name, gpu)) {
    return false;
  }
  return (min_driver.empty() && max_driver.empty()) ||
         version_within(record.software.driver, min_driver, max_driver);
}

bool Policy::lists(const Check& check) const {
  return !any_has(optional, check.id) &&
         (required.empty() ? check.must_pass : any_has(required, check.id));
}

bool Policy::insists_on(const std::string& id) const {
  return std::ranges::count(required, id, &Rule::pattern) > 0;
}

const Tolerance* Policy::tolerance_for(const std::string& id, const Record& record) const {
  const Tolerance* last = nullptr;
  for (const Tolerance& each : tolerances) {
    if (each.rule.checks.contains(id) && each.rule.scope.admits(record)) {
      last = &each;
    }
  }
  return last;
}

void finish_judging(Judgement& judgement, const Policy& policy) {
  // Warn, because a rule with a misspelt GPU model would otherwise be ignored silently.
  const auto note_other_model = [&](const Rule& rule) {
    if (!Scope{.gpu = rule.scope.gpu}.admits(judgement.record)) {
      judgement.warnings.push_back(
          fmt::format("the rule for {} on \"{}\" does not apply to {} ({})", rule.pattern,
                      rule.scope.gpu, judgement.record.gpu.name, rule.origin));
    }
  };
  std::ranges::for_each(policy.tolerances, note_other_model, &Tolerance::rule);
  std::ranges::for_each(policy.waivers, note_other_model, &Waiver::rule);
  describe_list("required in place of the must-pass list", policy.required, judgement);
  describe_list("not required", policy.optional, judgement);
  describe_tolerances(policy, judgement);
  for (const Waiver& waiver : policy.waivers) {
    if (waiver.expires < policy.today) {
      judgement.warnings.push_back(fmt::format("the waiver of {} expired on {} ({})",
                                               waiver.rule.pattern, format_date(waiver.expires),
                                               waiver.rule.origin));
    } else if (waiver.rule.scope.admits(judgement.record)) {
      apply(waiver, judgement);
    }
  }
}

}  // namespace gputime
