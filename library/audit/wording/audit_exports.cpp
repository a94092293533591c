// An audit for programs. docs/audit.md lists the keys and columns.

#include <nlohmann/json.hpp>

#include "library/audit/wording/audit_report.hpp"
#include "library/audit/wording/habit_phrases.hpp"
#include "reports/common/json_parts.hpp"
#include "reports/common/phrases.hpp"

namespace gputime::auditing {
namespace {

Json habits_json(const TimerHabits& habits) {
  Json json = Json::object();
  for (const HabitPhrase& habit : phrases_of(habits)) {
    Json& value = json[std::string{habit.key}];
    if (habit.number) {
      value = *habit.number;
    } else if (!habit.word.empty()) {
      value = habit.word;
    }
  }
  return json;
}

Json check_json(const Outcome& outcome) {
  Json json = outcome_json(outcome);
  json["figure"] = outcome.figure ? figure_json(*outcome.figure) : Json{};
  return json;
}

Json timer_json(const TimerAudit& audit) {
  const Judgement& judgement = audit.judgement;
  const AuditSubject& timer = audit.timer();
  Json json = {{"name", timer.name},
               {"claim", timer.claim},
               {"version", timer.version},
               {"unit", timer.unit},
               {"must_see", timer.must_see},
               {"status", status_word(judgement.exit_code())},
               {"summary", summary_of(audit)},
               {"description", description_of(audit)},
               {"habits", habits_json(audit.habits)},
               {"blind_spots", names_of(audit.blind_spots())},
               {"answers", Json::array()},
               {"checks", Json::array()},
               {"disturbances", Json::array()},
               {"overrides", judgement.overrides},
               {"warnings", judgement.warnings},
               {"started", judgement.record.started},
               {"elapsed_ns", judgement.record.elapsed.count()},
               {"host", judgement.record.host},
               {"gpu", judgement.record.gpu},
               {"software", judgement.record.software}};
  for (const auto& [situation, answer] : audit.answers) {
    json["answers"].push_back({{"situation", info_of(situation).name},
                               {"reading_ns", answer.reading},
                               {"work_ns", answer.work},
                               {"executions", answer.executions}});
  }
  std::ranges::transform(judgement.outcomes, std::back_inserter(json["checks"]), check_json);
  std::ranges::transform(judgement.disturbances, std::back_inserter(json["disturbances"]),
                         &Cause::text);
  return json;
}

}  // namespace

void AuditReport::json(std::ostream& out) const {
  JsonLines writer(
      out, json_heading("gputime.audit", audit_format_version, audits_.exit_code(), summary()));
  writer.list("bad_inputs", audits_.bad_inputs, [](const BadInput& each) { return Json(each); });
  writer.list("timers", audits_.timers, timer_json);
  writer.finish();
}

std::vector<TestCase> AuditReport::test_cases() const {
  std::vector<TestCase> tests;
  tests.reserve(audits_.bad_inputs.size());
  for (const BadInput& input : audits_.bad_inputs) {
    tests.push_back(test_case_of(input));
  }
  for (const TimerAudit& audit : audits_.timers) {
    for (const Outcome& outcome : audit.judgement.outcomes) {
      tests.emplace_back(test_case_of(outcome)).suite = audit.timer().name;
    }
  }
  return tests;
}

void AuditReport::rows(const RowSink& sink) const {
  const Field nothing;
  sink({"kind", "timer", "id", "verdict", "required", "unit", "value", "bound", "work", "message"});
  for (const BadInput& input : audits_.bad_inputs) {
    sink({"bad_input", nothing, nothing, name(Verdict::error), nothing, nothing, nothing, nothing,
          nothing, describe(input)});
  }
  for (const TimerAudit& audit : audits_.timers) {
    const std::string_view timer = audit.timer().name;
    for (const Outcome& outcome : audit.judgement.outcomes) {
      const auto& figure = outcome.figure;
      sink({"check", timer, outcome.id(), name(outcome.verdict),
            outcome.required ? "true" : "false", figure ? unit_word(figure->unit) : nothing,
            figure ? figure->estimate.value : nothing, figure ? figure->bound : nothing, nothing,
            outcome.cause.text});
    }
    for (const auto& [situation, answer] : audit.answers) {
      sink({"answer", timer, info_of(situation).name, nothing, nothing,
            unit_word(Unit::nanoseconds), answer.reading, nothing, answer.work, nothing});
    }
  }
}

std::vector<Metric> AuditReport::metrics() const {
  Metric codes{"gputime_audit_exit_code", "The worst exit code among a timer's audits on a GPU."};
  for (const TimerAudit& audit : audits_.timers) {
    const Record& record = audit.judgement.record;
    double& code = codes.values[{
        {"timer", audit.timer().name}, {"host", record.host.name}, {"uuid", record.gpu.uuid}}];
    keep_worse(code, audit.judgement.exit_code());
  }
  std::vector<Metric> all = Report::metrics();
  all.push_back(std::move(codes));
  return all;
}

}  // namespace gputime::auditing
