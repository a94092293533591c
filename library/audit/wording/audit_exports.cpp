// An audit for programs. docs/audit.md lists the keys and columns.

#include <nlohmann/json.hpp>

#include "judge/items.hpp"
#include "library/audit/wording/audit_report.hpp"
#include "library/audit/wording/habit_phrases.hpp"
#include "reports/common/json_parts.hpp"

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

Subject timer_subject(const TimerAudit& audit) {
  const Record& record = audit.judgement.record;
  return {.host = record.host.name, .record = &record, .name = audit.timer().name};
}

}  // namespace

void AuditReport::tables(JsonLines& json) const { json.list("timers", audits_.timers, timer_json); }

std::vector<Item> AuditReport::items() const {
  std::vector<Item> items = items_of(audits_.bad_inputs);
  if (audits_.timers.empty()) {
    items.push_back({.kind = name(FindingKind::nothing_passed),
                     .status = ExitCode::unfinished,
                     .cause = {.summary = "no timer was audited"}});
  }
  for (const TimerAudit& audit : audits_.timers) {
    const std::string& timer = audit.timer().name;
    ExitCode of_checks = ExitCode::pass;
    for (const Outcome& outcome : audit.judgement.outcomes) {
      Item& item = items.emplace_back(item_of(outcome, timer_subject(audit))).add("timer", timer);
      item.suite = timer;
      // The timer is at fault, and not the host.
      item.action = Action::none;
      of_checks = worse(of_checks, item.status);
    }
    if (const ExitCode code = audit.judgement.exit_code(); code != of_checks) {
      items.push_back({.kind = name(FindingKind::nothing_passed),
                       .subject = timer_subject(audit),
                       .status = code,
                       .cause = {.summary = "no required check passed"}});
    }
  }
  return items;
}

void AuditReport::all_items(const ItemSink& sink) const {
  Report::all_items(sink);
  for (const TimerAudit& audit : audits_.timers) {
    for (const auto& [situation, answer] : audit.answers) {
      sink(Item{.kind = "answer",
                .subject = timer_subject(audit),
                .id = std::string{info_of(situation).name},
                .unit = Unit::nanoseconds,
                .figure = Estimate::exact(answer.reading)}
               .add("timer", audit.timer().name)
               .add("work", answer.work));
    }
  }
}

std::vector<Metric> AuditReport::gauges() const {
  Metric codes{"gputime_audit_exit_code", "The worst exit code among a timer's audits on a GPU."};
  for (const TimerAudit& audit : audits_.timers) {
    const Record& record = audit.judgement.record;
    double& code = codes.values[{
        {"timer", audit.timer().name}, {"host", record.host.name}, {"uuid", record.gpu.uuid}}];
    keep_worse(code, audit.judgement.exit_code());
  }
  return {codes};
}

}  // namespace gputime::auditing
