// docs/report.schema.json describes what this writes.

#include <nlohmann/json.hpp>

#include "judge/timers/rating.hpp"
#include "record/record_json.hpp"
#include "reports/common/json_parts.hpp"
#include "reports/common/phrases.hpp"
#include "reports/run/run_report.hpp"

namespace gputime {
namespace {

// The library writes a number that is not finite as null.

std::string keyed(const char* key, Unit unit) {
  return std::string{key} + (unit == Unit::nanoseconds ? "_ns" : "");
}

void put(Json& json, const Estimate& estimate, Unit unit) {
  json[keyed("value", unit)] = estimate.value;
  json[keyed("low", unit)] = estimate.low;
  json[keyed("high", unit)] = estimate.high;
}

Json figure_json(const Figure& figure) {
  Json json = {{"name", figure.name}, {"unit", unit_word(figure.unit)}};
  put(json, figure.estimate, figure.unit);
  json["side"] = side_word(figure.side);
  json[keyed("bound", figure.unit)] = figure.bound;
  json[keyed("worst", figure.unit)] = figure.worst();
  json["headroom"] = figure.headroom().value_or(NAN);
  Json& rounds = json["rounds"] = Json::array();
  for (const Estimate& round : figure.rounds) {
    put(rounds.emplace_back(), round, figure.unit);
  }
  return json;
}

/// One key of the top object on each line, and one item of a list, so that nothing large is built
/// in memory and `grep` finds whole items.
class Writer {
 public:
  Writer(std::ostream& out, const Fleet& fleet) : out_(&out), fleet_(&fleet) {}

  void value(const char* key, const Json& json) { start(key) << dump(json); }

  template <typename Item>
  void list(const char* key, const std::vector<Item>& items) {
    start(key) << '[';
    for (const Item& item : items) {
      *out_ << (&item == items.data() ? "\n" : ",\n") << dump(json_of(item));
    }
    *out_ << (items.empty() ? "]" : "\n]");
  }

  void finish() { *out_ << "\n}\n"; }

 private:
  std::ostream& start(const char* key) {
    return *out_ << std::exchange(separator_, ",\n") << '"' << key << "\": ";
  }

  [[nodiscard]] std::ptrdiff_t index_of(const Member* member) const {
    return member - fleet_->members.data();
  }

  static Json json_of(const BadInput& input) { return input; }

  static Json json_of(const Finding& finding) { return finding; }

  static Json json_of(const TimerRating& rating) {
    const Excess excess = rating.excess.value_or(Excess{NAN, NAN});
    return {{"method", rating.method->name},
            {"standing", name(rating.standing)},
            {"best", rating.best},
            {"typical_excess_ns", excess.typical},
            {"worst_excess_ns", excess.worst},
            {"failed_checks", rating.failed}};
  }

  static Json json_of(const Member& member) {
    const Record& record = member.record;
    Json counts = Json::object();
    for (const Result& result : member.results) {
      const std::string verdict{name(result.verdict)};
      counts[verdict] = counts.value(verdict, 0) + 1;
    }
    return {{"path", member.path},
            {"status", status_word(member.code)},
            {"counts", counts},
            {"started", record.started},
            {"elapsed_ns", record.elapsed.count()},
            {"level", name(record.level)},
            {"selection", record.selection},
            {"fault", record.fault.empty() ? Json{} : Json(record.fault)},
            {"disturbances", member.disturbances},
            {"host", record.host},
            {"gpu", record.gpu},
            {"software", record.software}};
  }

  [[nodiscard]] Json indices(const std::vector<const Member*>& members) const {
    Json json = Json::array();
    for (const Member* member : members) {
      json.push_back(index_of(member));
    }
    return json;
  }

  [[nodiscard]] Json json_of(const Outlier& outlier) const {
    return {{"record", index_of(outlier.member)}, {"host", outlier.member->record.host.name},
            {"name", outlier.vital->name},        {"value_ns", outlier.value_ns},
            {"typical_ns", outlier.typical_ns},   {"like_gpus", outlier.like_gpus}};
  }

  [[nodiscard]] Json json_of(const Cause& cause) const {
    return {{"verdict", name(cause.tightest->outcome.verdict)},
            {"required", cause.tightest->outcome.required},
            {"cause", cause.text},
            {"checks", cause.checks},
            {"hostlist", hostlist(hosts_of(cause.members))},
            {"records", indices(cause.members)}};
  }

  [[nodiscard]] Json json_of(const CheckSummary& check) const {
    const Outcome& outcome = check.gravest->outcome;
    Json json = {{"id", outcome.id},
                 {"verdict", name(outcome.verdict)},
                 {"required", outcome.required},
                 {"claim", outcome.claim},
                 {"cause", outcome.cause},
                 {"notes", outcome.notes},
                 {"rerun", outcome.rerun},
                 {"record", index_of(check.gravest->member)}};
    for (const auto& [verdict, count] : check.tally) {
      json["counts"][std::string{name(verdict)}] = count;
    }
    json["not_passed_in"] = indices(check.troubled);
    if (const Example* tightest = check.tightest; tightest != nullptr && tightest->outcome.figure) {
      json["figure"] = figure_json(*tightest->outcome.figure);
      json["figure"]["record"] = index_of(tightest->member);
    }
    return json;
  }

  std::ostream* out_;
  const Fleet* fleet_;
  const char* separator_ = "{\n";
};

}  // namespace

void Report::json(std::ostream& out) const {
  Writer writer(out, fleet_);
  const Json heading =
      json_heading("gputime.report", report_format_version, fleet_.exit_code(), summary());
  for (const auto& item : heading.items()) {
    writer.value(item.key().c_str(), item.value());
  }
  writer.value("hostlist", hostlist(fleet_.hosts_to_hold()));
  writer.list("bad_inputs", fleet_.bad_inputs);
  writer.list("shortfalls", fleet_.shortfalls);
  writer.list("notices", fleet_.notices);
  writer.list("causes", fleet_.causes);
  writer.list("outliers", fleet_.outliers);
  writer.list("timers", rate_timers(fleet_));
  writer.list("checks", fleet_.checks);
  writer.list("records", fleet_.members);
  writer.finish();
}

}  // namespace gputime
