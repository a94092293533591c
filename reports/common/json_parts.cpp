#include "reports/common/json_parts.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace gputime {

void to_json(Json& json, const HostFinding& finding) {
  json = {{"kind", name(finding.kind)}, {"message", finding.message}, {"hosts", finding.hosts}};
}

Json outcome_json(const Outcome& outcome) {
  return {{"id", outcome.id()},           {"verdict", name(outcome.verdict)},
          {"required", outcome.required}, {"claim", outcome.check->claim},
          {"cause", outcome.cause.text},  {"cause_kind", name(outcome.cause.kind)},
          {"notes", outcome.notes}};
}

Json figure_json(const Figure& figure) {
  Json json = {{"name", figure.name}, {"unit", unit_word(figure.unit)}};
  json.update(estimate_json(figure.estimate, figure.unit));
  json["side"] = name(figure.side);
  json[key_in(figure.unit, "bound")] = figure.bound;
  json[key_in(figure.unit, "worst")] = figure.worst();
  json["headroom"] = figure.headroom().value_or(NAN);
  json["rounds"] = mapped(figure.rounds,
                          [&](const Estimate& round) { return estimate_json(round, figure.unit); });
  return json;
}

}  // namespace gputime
