#include "reports/selftest/selftest_report.hpp"

#include <fmt/format.h>

#include "judge/fleet/fleet_builder.hpp"
#include "reports/common/phrases.hpp"
#include "reports/common/problem_sections.hpp"

namespace gputime {
namespace {

void add_trial(const Trial& trial, const Record& set_up, ReportParts& report) {
  const FaultInfo& fault = *trial.fault;
  const bool caught = trial.verdict == TrialVerdict::caught;
  const bool missed = trial.verdict == TrialVerdict::missed;
  const std::string catchers = fault.symptom == Symptom::regression
                                   ? "a regression in gputime compare"
                                   : fmt::format("{}: {}", name(expected_verdict(fault.symptom)),
                                                 comma_separated(by_family(trial.checks)));
  report.items.push_back({.kind = "trial",
                          .subject = {.host = set_up.host.name,
                                      .record = &set_up,
                                      .name = std::string{name(trial.level)}},
                          .id = std::string{fault.name},
                          .status = missed ? ExitCode::violation : ExitCode::pass,
                          .verdict = name(trial.verdict),
                          .cause = {.summary = caught ? "" : trial.reason},
                          .advisory = !caught && !missed});
  report.items.back().add("expected", catchers);
  auto& blocks = report.document.sections.back().blocks;
  append(
      blocks,
      {Text{fmt::format("{} {:<22} {} ({}{})", missed ? "MISSED" : name(trial.verdict), fault.name,
                        fault.summary, row_of(mechanisms, fault.mechanism).name,
                        trial.level == Level::full ? ", full level" : ""),
            missed ? Tone::bad : Tone::plain},
       Text{fmt::format("{:30}{}", "", caught || !trial.misses.empty() ? catchers : trial.reason),
            Tone::faint}});
  for (const Outcome& miss : trial.misses) {
    append(blocks,
           {Text{fmt::format("{} says {}", miss.id(), name(miss.verdict))}, facts_of(miss)});
  }
}

}  // namespace

PlainReport selftest_report(const std::vector<Judgement>& controls,
                            const std::vector<Trial>& trials) {
  const Record& set_up = controls.front().record;
  ReportParts report{.kind = {"selftest", {"expected"}}, .document = {.title = title_of(set_up)}};
  Document& document = report.document;
  for (const Judgement& control : controls) {
    const std::string level{name(control.record.level)};
    report.items.push_back({.kind = "control",
                            .subject = {.host = set_up.host.name, .record = &set_up, .name = level},
                            .status = control.exit_code(),
                            .cause = {.summary = tally_of(control)}});
    document.context.emplace_back(
        fmt::format("Without a fault, at the {} level: {}.", level, tally_of(control)));
    if (control.exit_code() != ExitCode::pass) {
      document.sections.push_back(section::causes(fleet_of(control)));
      document.summary =
          "some checks did not pass without a fault, so their trials prove nothing; ";
    }
  }
  document.sections.push_back({"Trials"});
  for (const Trial& trial : trials) {
    add_trial(trial, set_up, report);
  }
  const auto skipped = std::ranges::count(trials, TrialVerdict::skipped, &Trial::verdict);
  if (skipped == std::ssize(trials)) {
    report.items.push_back({.kind = "nothing_passed",
                            .status = ExitCode::unfinished,
                            .cause = {.summary = "every trial was skipped"}});
  }
  document.summary += fmt::format("{} of {} trials caught their fault{}",
                                  std::ranges::count(trials, TrialVerdict::caught, &Trial::verdict),
                                  std::ssize(trials) - skipped,
                                  skipped > 0 ? fmt::format("; {} skipped", skipped) : "");
  return report;
}

}  // namespace gputime
