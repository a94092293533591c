#include "library/measure/wording/kernel_comparison_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

#include "judge/items.hpp"
#include "library/measure/judging/difference.hpp"
#include "library/measure/wording/kernel_phrases.hpp"
#include "library/measure/wording/ranking_sections.hpp"
#include "reports/common/json_parts.hpp"
#include "reports/common/phrases.hpp"
#include "reports/common/problem_sections.hpp"
#include "reports/document/charts/charts.hpp"

namespace gputime::own {
namespace {

std::string with_range(const Estimate& time) {
  return fmt::format("{} ({} to {})", format_duration(time.value), format_duration(time.low),
                     format_duration(time.high));
}

std::string movement(const KernelChange& change) {
  const double moved = change.after.value - change.before.value;
  return signed_duration(moved) + (change.before.value > 0 ? ", " + describe(change.ratio) : "");
}

std::string result_of(const KernelChange& change) {
  if (change.result == name(Change::ok) && change.verdict == Ranking::Verdict::unclear) {
    return "ok: not shown to be slower, nor to be the same";
  }
  return std::string{change.result} + (change.remark.empty() ? "" : ": " + change.remark);
}

}  // namespace

std::string KernelComparisonReport::summary() const {
  std::map<std::string_view, int> tally;
  for (const KernelChange& change : comparison_.changes) {
    ++tally[change.result];
  }
  std::string text = counted(comparison_.changes.size(), "kernel");
  for (const auto& [result, count] : tally) {
    text += fmt::format(", {} {}", count, result);
  }
  return text;
}

Document KernelComparisonReport::document() const {
  Table setup{"lll", {"what", "OLD", "NEW"}};
  for (const auto& [what, before, after] : comparison_.setup) {
    setup.rows.push_back({std::string{what}, before, after});
  }
  Table times{"llrrrl", {"kernel", "method", "OLD", "NEW", "change", "result"}};
  Charts readings;
  for (const KernelChange& change : comparison_.changes) {
    const Text result{result_of(change), tone_of(change.code)};
    if (!change.method) {
      times.rows.push_back({change.label, "-", "-", "-", "-", result});
      continue;
    }
    const std::string method{name(*change.method)};
    times.rows.push_back({change.label,
                          {method, Tone::code},
                          with_range(change.before),
                          with_range(change.after),
                          movement(change),
                          result});
    readings.charts.push_back(
        {change.label, "Raw readings by " + method,
         histogram({{{"OLD", 3}, change.readings_before}, {{"NEW", 1}, change.readings_after}})});
  }
  return {.title = "OLD against NEW: own kernels",
          .code = comparison_.exit_code(),
          .summary = summary(),
          .sections = {section::bad_inputs(comparison_.bad_inputs),
                       setup.rows.empty() ? Section{} : Section{"Set-up", {setup}},
                       {"Calibrated times", {times, readings}}}};
}

std::vector<Item> KernelComparisonReport::items() const {
  std::vector<Item> items = items_of(comparison_.bad_inputs);
  bool any_pair = false;
  for (const KernelChange& change : comparison_.changes) {
    Item& item = items.emplace_back(Item{.kind = "kernel",
                                         .subject = {.name = change.label},
                                         .status = change.code,
                                         .verdict = change.result,
                                         .unit = Unit::ratio,
                                         .cause = {.summary = change.remark}});
    if (change.method) {
      any_pair = true;
      item.figure = {change.ratio.value, change.ratio.low, change.ratio.high};
      item.add("method", name(*change.method))
          .add("old_ns", change.before.value)
          .add("new_ns", change.after.value);
    }
  }
  if (!any_pair) {
    items.push_back({.kind = "no_baseline",
                     .status = ExitCode::unfinished,
                     .cause = {.summary = "no kernel has a time on both sides"}});
  }
  return items;
}

void KernelComparisonReport::tables(JsonLines& writer) const {
  Json json;
  json["setup"] = Json::array();
  for (const auto& [what, before, after] : comparison_.setup) {
    json["setup"].push_back({{"what", what}, {"old", before}, {"new", after}});
  }
  json["kernels"] = Json::array();
  for (const KernelChange& change : comparison_.changes) {
    Json each = {{"kernel", change.label}, {"result", change.result}, {"remark", change.remark}};
    if (change.method) {
      each["method"] = name(*change.method);
      each["old"] = estimate_json(change.before);
      each["new"] = estimate_json(change.after);
      each["ratio"] = json_of(change.ratio);
      each["verdict"] = row_of(ranking_verdicts, change.verdict).name;
    }
    json["kernels"].push_back(std::move(each));
  }
  writer.add(json);
}

}  // namespace gputime::own
