#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reports/common/phrases.hpp"
#include "reports/compare/comparison_report.hpp"
#include "reports/document/charts/charts.hpp"

namespace gputime::comparing {
namespace {

using Gpus = std::vector<const GpuComparison*>;
using CostChanges = std::vector<const CostChange*>;

/// The runs that a histogram pools. More would not change its look.
constexpr std::size_t most_drawn = 200;

Tone tone_of(Change result) {
  constexpr std::array tones{Tone::bad, Tone::doubtful, Tone::good, Tone::faint};
  return tones.at(static_cast<std::size_t>(result));
}

CostChanges changes_of(const Gpus& gpus, const Cost& cost) {
  CostChanges cost_changes;
  for (const GpuComparison* gpu : gpus) {
    const auto cost_change = std::ranges::find(gpu->cost_changes, &cost, &CostChange::cost);
    if (cost_change != gpu->cost_changes.end()) {
      cost_changes.push_back(&*cost_change);
    }
  }
  return cost_changes;
}

/// "ok", or in a fleet "3 slower, 1997 ok".
Text outcome_of(const CostChanges& cost_changes, bool gated) {
  std::map<Change, std::size_t> tally;
  for (const CostChange* cost_change : cost_changes) {
    ++tally[cost_change->result];
  }
  std::string words;
  for (const auto& [result, count] : tally) {
    words += fmt::format("{}{}{}", words.empty() ? "" : ", ",
                         cost_changes.size() > 1 ? fmt::format("{} ", count) : "", name(result));
  }
  return {words, gated ? tone_of(tally.begin()->first) : Tone::faint};
}

std::vector<Text> row_of(const CostChanges& cost_changes, bool fleet, bool gated) {
  const auto across = [&](double probability, auto part) {
    Samples values(cost_changes.size());
    std::ranges::transform(cost_changes, values.begin(), part);
    return quantile(std::move(values), probability);
  };
  const auto change = [](const CostChange* cost_change) { return cost_change->change().value; };
  const Estimate only = cost_changes.front()->change();
  return {std::string{cost_changes.front()->cost->name},
          outcome_of(cost_changes, gated),
          format_duration(
              across(0.5, [](const CostChange* cost_change) { return cost_change->before.value; })),
          format_duration(
              across(0.5, [](const CostChange* cost_change) { return cost_change->after.value; })),
          signed_duration(across(0.5, change)),
          {fmt::format("{} to {}", signed_duration(fleet ? across(0, change) : only.low),
                       signed_duration(fleet ? across(1, change) : only.high)),
           Tone::faint},
          {format_duration(
               across(0.5, [](const CostChange* cost_change) { return cost_change->threshold; })),
           Tone::faint}};
}

Samples pooled(const Gpus& gpus, Runs GpuComparison::* side, std::size_t cost) {
  Samples samples;
  const std::size_t stride = 1 + gpus.size() / most_drawn;
  for (std::size_t index = 0; index < gpus.size(); index += stride) {
    for (const ComparedRun* run : quietest(gpus[index]->*side)) {
      const std::vector<float>& sketch = run->readings[cost].sketch;
      samples.insert(samples.end(), sketch.begin(), sketch.end());
    }
  }
  return samples;
}

void add_sections(const std::string& suffix, const Gpus& gpus, std::vector<Section>& sections) {
  const bool fleet = gpus.size() > 1;
  const bool gated = gpus.front()->pairing == Pairing::compared;
  Table table{"llrrrrr",
              {"cost", gated ? "result" : "for information", "OLD", "NEW", "change",
               fleet ? "least to most" : "interval", "threshold"}};
  Charts charts;
  for (std::size_t index = 0; index < costs().size(); ++index) {
    const Cost& cost = costs()[index];
    const CostChanges cost_changes = changes_of(gpus, cost);
    if (cost_changes.empty()) {
      continue;
    }
    table.rows.push_back(row_of(cost_changes, fleet, gated));
    if (!cost.chart.empty()) {
      charts.charts.push_back(
          {std::string{cost.chart}, "",
           histogram({{{"OLD", 3}, pooled(gpus, &GpuComparison::before, index)},
                      {{"NEW", 1}, pooled(gpus, &GpuComparison::after, index)}})});
    }
  }
  const Text legend{fleet
                        ? "Medians over the GPUs. Each GPU is judged against its own OLD runs."
                        : "A change counts if it exceeds the threshold and its interval, over all "
                          "processes, excludes zero.",
                    Tone::faint};
  sections.push_back({"Costs" + suffix, {table, legend}});
  if (!charts.charts.empty()) {
    sections.push_back({"Distributions" + suffix, {charts}});
  }
}

}  // namespace

std::vector<Section> cost_sections(const Comparison& comparison) {
  std::map<std::string, Gpus> models;
  for (const GpuComparison& gpu : comparison.gpus) {
    if (!gpu.cost_changes.empty()) {
      const std::string& from = gpu.before.back()->judged->record.gpu.name;
      const std::string& to = gpu.record().gpu.name;
      models[gpu.pairing == Pairing::compared ? to : fmt::format("{} beside {}", from, to)]
          .push_back(&gpu);
    }
  }
  std::vector<Section> sections;
  for (const auto& [model, gpus] : models) {
    add_sections(comparison.gpus.size() > 1 ? fmt::format(": {} × {}", gpus.size(), model) : "",
                 gpus, sections);
  }
  return sections;
}

}  // namespace gputime::comparing
