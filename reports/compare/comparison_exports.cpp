#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "core/record_json.hpp"
#include "reports/common/json_parts.hpp"
#include "reports/common/phrases.hpp"
#include "reports/common/triage_report.hpp"
#include "reports/compare/comparison_report.hpp"

// The formats for programs, which leave nothing out.
namespace gputime::comparing {
namespace {

std::string line_of(const Blocker& blocker) {
  return fmt::format("{}{}{}{}{}", blocker.subject, blocker.subject.empty() ? "" : ": ",
                     blocker.what, blocker.detail.empty() ? "" : ": ", blocker.detail);
}

/// The formats give no cause for a check that NEW lacks.
std::string cause_of(const VerdictChange& change) {
  return change.after == nullptr ? "" : change.cause().text;
}

TestCase case_of(const GpuComparison& gpu) {
  TestCase test{.suite = "compare",
                .name = place_of(gpu.record()),
                .code = gpu.code,
                .skipped = gpu.pairing != Pairing::compared,
                .message = gpu.pairing == Pairing::compared ? "" : "was compared with nothing"};
  std::vector<std::string> worst;
  for (const Blocker& blocker : gpu.blockers) {
    test.detail += printable(line_of(blocker)) + '\n';
    if (blocker.code == gpu.code) {
      worst.push_back(line_of(blocker));
    }
  }
  if (!worst.empty()) {
    test.message = first_few(worst, 3);
  }
  for (const SetupChange& change : gpu.setup) {
    test.detail +=
        printable(fmt::format("set-up, {}: {} → {}", change.what, change.before, change.after)) +
        '\n';
  }
  return test;
}

Json json_of(const Runs& runs) {
  Json paths = Json::array();
  for (const ComparedRun* run : runs) {
    paths.push_back(run->judged->path);
  }
  return paths;
}

Json json_of(const GpuComparison& gpu) {
  Json blockers = Json::array();
  for (const Blocker& each : gpu.blockers) {
    blockers.push_back({{"status", status_word(each.code)},
                        {"message", line_of(each)},
                        {"action", name(each.action)}});
  }
  Json setup = Json::array();
  for (const SetupChange& each : gpu.setup) {
    setup.push_back({{"what", each.what}, {"old", each.before}, {"new", each.after}});
  }
  Json checks = Json::array();
  for (const VerdictChange& each : gpu.verdicts) {
    checks.push_back({{"id", each.id},
                      {"old", verdict_name(each.before)},
                      {"new", verdict_name(each.after)},
                      {"status", status_word(each.code)},
                      {"cause", cause_of(each)},
                      {"cause_kind", name(each.cause().kind)}});
  }
  Json cost_changes = Json::array();
  for (const CostChange& each : gpu.cost_changes) {
    cost_changes.push_back(
        {{"id", each.cost->id},
         {"result", name(each.result)},
         {"old", json_in_ns(each.before)},
         {"new", json_in_ns(each.after)},
         {"change", json_in_ns(each.change())},
         {"floor_ns", each.threshold},
         {"change_percent", 100 * each.rise()},
         {"detectable_percent", 100 * each.detectable_rise()},
         {"excused", each.excused},
         {"attribution", each.attribution == Attribution::none
                             ? Json{}
                             : Json(row_of(attributions, each.attribution).name)},
         {"host_change_percent", 100 * each.host_change.value_or(NAN)},
         {"clock_change_percent", 100 * each.clock_change.value_or(NAN)}});
  }
  const Record& record = gpu.record();
  return {{"host", record.host.name},
          {"index", record.gpu.index},
          {"uuid", record.gpu.uuid},
          {"name", record.gpu.name},
          {"pairing", name(gpu.pairing)},
          {"status", status_word(gpu.code)},
          {"old_records", json_of(gpu.before)},
          {"new_records", json_of(gpu.after)},
          {"still_failing", gpu.still_failing},
          {"concerns", std::move(blockers)},
          {"setup", std::move(setup)},
          {"checks", std::move(checks)},
          {"costs", std::move(cost_changes)}};
}

Json json_of(const GpuPool& like) {
  Json changes = Json::array();
  for (const PooledChange& each : like.changes) {
    changes.push_back({{"id", each.cost->id},
                       {"result", name(each.result)},
                       {"gpus", each.gpus},
                       {"change_percent", 100 * each.change.value},
                       {"low_percent", 100 * each.change.low},
                       {"high_percent", 100 * each.change.high},
                       {"detectable_percent", 100 * each.detectable}});
  }
  return {{"model", like.model}, {"costs", std::move(changes)}};
}

}  // namespace

std::vector<TestCase> ComparisonReport::test_cases() const {
  std::vector<TestCase> cases;
  for (const BadInput& input : comparison_.bad_inputs()) {
    cases.push_back(test_case_of(input));
  }
  for (const HostFinding& each : comparison_.after.fleet.shortfalls) {
    cases.push_back({"expected", each.message, ExitCode::unfinished, false, each.describe()});
  }
  for (const HostFinding& each : comparison_.notices()) {
    cases.push_back(
        {std::string{name(each.kind)}, each.message, ExitCode::pass, true, each.describe()});
  }
  for (const GpuComparison& gpu : comparison_.gpus) {
    cases.push_back(case_of(gpu));
  }
  return cases;
}

void ComparisonReport::rows(const RowSink& sink) const {
  const std::vector<Field> header{"host",
                                  "gpu",
                                  "uuid",
                                  "kind",
                                  "item",
                                  "result",
                                  "detail",
                                  "old",
                                  "new",
                                  "change_ns",
                                  "low_ns",
                                  "high_ns",
                                  "floor_ns",
                                  "change_percent",
                                  "detectable_percent"};
  sink(header);
  const auto put = [&](std::vector<Field> row, std::initializer_list<Field> rest) {
    row.insert(row.end(), rest);
    row.resize(header.size());
    sink(row);
  };
  const std::vector<Field> nowhere(3);
  for (const BadInput& input : comparison_.bad_inputs()) {
    put(nowhere, {"input", input.path, "bad_input", input.cause});
  }
  for (const HostFinding& each : comparison_.after.fleet.shortfalls) {
    put(nowhere, {"shortfall", name(each.kind), "incomplete", each.describe()});
  }
  for (const HostFinding& each : comparison_.notices()) {
    put(nowhere, {"notice", name(each.kind), {}, each.describe()});
  }
  for (const GpuComparison& gpu : comparison_.gpus) {
    const Record& record = gpu.record();
    const std::vector<Field> place{record.host.name, static_cast<double>(record.gpu.index),
                                   record.gpu.uuid};
    put(place, {"gpu", name(gpu.pairing), status_word(gpu.code), case_of(gpu).message});
    for (const SetupChange& each : gpu.setup) {
      put(place, {"setup", each.what, {}, {}, each.before, each.after});
    }
    for (const VerdictChange& each : gpu.verdicts) {
      put(place, {"check", each.id, status_word(each.code), cause_of(each),
                  verdict_name(each.before), verdict_name(each.after)});
    }
    for (const CostChange& each : gpu.cost_changes) {
      const Estimate change = each.change();
      put(place, {"cost", each.cost->id, name(each.result), each.cost->name, each.before.value,
                  each.after.value, change.value, change.low, change.high, each.threshold,
                  100 * each.rise(), 100 * each.detectable_rise()});
    }
  }
  for (const GpuPool& like : comparison_.pools) {
    for (const PooledChange& each : like.changes) {
      put(nowhere, {"pooled_cost",
                    each.cost->id,
                    name(each.result),
                    like.model,
                    {},
                    {},
                    {},
                    {},
                    {},
                    {},
                    100 * each.change.value,
                    100 * each.detectable});
    }
  }
}

void ComparisonReport::json(std::ostream& out) const {
  Json outliers = Json::array();
  for (const Outlier& outlier : comparison_.after.fleet.outliers) {
    outliers.push_back({{"path", outlier.judged->path}, {"message", outlier.describe()}});
  }
  Json head = json_heading("gputime.comparison", comparison_format_version, comparison_.exit_code(),
                           summary());
  head.update({{"hostlist", hostlist(comparison_.hosts_to_hold())},
               {"bad_inputs", comparison_.bad_inputs()},
               {"shortfalls", comparison_.after.fleet.shortfalls},
               {"notices", comparison_.notices()},
               {"outliers", outliers}});
  head.update(triage_json(comparison_.host_groups()));
  JsonLines writer(out, head);
  writer.list("pools", comparison_.pools, [](const GpuPool& like) { return json_of(like); });
  writer.list("gpus", comparison_.gpus, [](const GpuComparison& gpu) { return json_of(gpu); });
  writer.finish();
}

std::vector<Metric> ComparisonReport::metrics() const {
  Metric codes{"gputime_compare_gpu_exit_code", "The exit code of one GPU's comparison."};
  Metric changes{"gputime_compare_cost_change_ratio",
                 "NEW's cost minus OLD's, as a share of OLD's."};
  Metric detectable{"gputime_compare_cost_detectable_ratio",
                    "The smallest rise that would have counted, as a share of OLD's cost."};
  for (const GpuComparison& gpu : comparison_.gpus) {
    codes.values[gpu_labels(gpu.record())] = static_cast<double>(gpu.code);
    for (const CostChange& each : gpu.cost_changes) {
      Labels labels = gpu_labels(gpu.record());
      labels.emplace_back("cost", each.cost->id);
      changes.values[labels] = each.rise();
      detectable.values[labels] = each.detectable_rise();
    }
  }
  return {{"gputime_compare_exit_code",
           "0 pass, 1 regression, 2 bad input, 3 inconclusive, 4 incomplete.",
           {{{}, static_cast<double>(comparison_.exit_code())}}},
          host_metric("gputime_compare_host_exit_code", comparison_.host_groups()),
          codes,
          changes,
          detectable};
}

}  // namespace gputime::comparing
