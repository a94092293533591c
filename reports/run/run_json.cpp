// docs/report.schema.json describes what this writes.

#include <nlohmann/json.hpp>

#include "core/record_json.hpp"
#include "judge/timers/rating.hpp"
#include "reports/common/json_parts.hpp"
#include "reports/common/triage_report.hpp"
#include "reports/run/run_report.hpp"

namespace gputime {
namespace {

/// The entries of the report's lists. They refer to a record by its index.
struct FleetJson {
  const Fleet* fleet;

  [[nodiscard]] std::ptrdiff_t index_of(const JudgedRecord* judged) const {
    return judged - fleet->records.data();
  }

  static Json json_of(const TimerRating& rating) {
    const Offset offset = rating.offset.value_or(Offset{NAN, NAN});
    return {{"method", rating.method->name},
            {"standing", name(rating.soundness)},
            {"best", rating.best},
            {"typical_excess_ns", offset.typical},
            {"worst_excess_ns", offset.worst},
            {"failed_checks", rating.failed}};
  }

  static Json json_of(const JudgedRecord& judged) {
    const Record& record = judged.record;

    Json counts = Json::object();
    for (const CheckResult& result : judged.results) {
      const std::string verdict{name(result.verdict)};
      counts[verdict] = counts.value(verdict, 0) + 1;
    }
    return {{"path", judged.path},
            {"status", status_word(judged.code)},
            {"counts", counts},
            {"started", record.started},
            {"elapsed_ns", record.elapsed.count()},
            {"level", name(record.level)},
            {"selection", record.selection},
            {"partial", judged.partial},
            {"fault", record.fault.empty() ? Json{} : Json(record.fault)},
            {"jobs", record.jobs},
            {"sharing", name(record.sharing)},
            {"disturbances", mapped(judged.disturbances, &Cause::text)},
            {"host", record.host},
            {"gpu", record.gpu},
            {"software", record.software}};
  }

  [[nodiscard]] Json indices(const std::vector<const JudgedRecord*>& records) const {
    return mapped(records, [&](const JudgedRecord* judged) { return index_of(judged); });
  }

  [[nodiscard]] Json json_of(const Outlier& outlier) const {
    return {{"record", index_of(outlier.judged)}, {"host", outlier.judged->record.host.name},
            {"name", outlier.metric->name},       {"value_ns", outlier.value_ns},
            {"typical_ns", outlier.typical_ns},   {"like_gpus", outlier.like_gpus}};
  }

  [[nodiscard]] Json json_of(const CauseGroup& cause) const {
    return {{"verdict", name(cause.tightest->outcome.verdict)},
            {"required", cause.tightest->outcome.required},
            {"cause", cause.text},
            {"cause_kind", name(cause.tightest->outcome.cause.kind)},
            {"checks", cause.check_ids()},
            {"hostlist", hostlist(hosts_of(cause.records))},
            {"records", indices(cause.records)}};
  }

  [[nodiscard]] Json json_of(const CheckSummary& check) const {
    const Outcome& outcome = check.worst->outcome;
    Json json = outcome_json(outcome);
    json["rerun"] = outcome.rerun;
    json["record"] = index_of(check.worst->judged);
    for (const auto& [verdict, count] : check.tally) {
      json["counts"][std::string{name(verdict)}] = count;
    }
    json["not_passed_in"] = indices(check.not_passed);
    if (const RecordOutcome* tightest = check.tightest;
        tightest != nullptr && tightest->outcome.figure) {
      json["figure"] = figure_json(*tightest->outcome.figure);
      json["figure"]["record"] = index_of(tightest->judged);
    }
    return json;
  }
};

}  // namespace

void RunReport::tables(JsonLines& json) const {
  json.add(triage_json(triage(fleet_)));
  json.add({{"shortfalls", fleet_.shortfalls}, {"notices", fleet_.notices}});
  const auto entry = [lists = FleetJson{&fleet_}](const auto& each) { return lists.json_of(each); };
  json.list("causes", fleet_.causes, entry);
  json.list("outliers", fleet_.outliers, entry);
  json.list("timers", rate_timers(fleet_), entry);
  json.list("checks", fleet_.checks, entry);
  json.list("records", fleet_.records, entry);
}

}  // namespace gputime
