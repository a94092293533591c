#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reports/common/phrases.hpp"
#include "reports/compare/comparison_report.hpp"
#include "reports/document/charts/charts.hpp"

namespace gputime::comparing {
namespace {

using Gpus = std::vector<const GpuComparison*>;
using Drifts = std::vector<const Drift*>;

/// The runs that a histogram pools. More would not change its look.
constexpr std::size_t most_drawn = 200;

Tone tone_of(Motion motion) {
  constexpr std::array tones{Tone::bad, Tone::doubtful, Tone::good, Tone::faint};
  return tones.at(static_cast<std::size_t>(motion));
}

Drifts drifts_of(const Gpus& gpus, const Cost& cost) {
  Drifts drifts;
  for (const GpuComparison* gpu : gpus) {
    const auto drift = std::ranges::find(gpu->drifts, &cost, &Drift::cost);
    if (drift != gpu->drifts.end()) {
      drifts.push_back(&*drift);
    }
  }
  return drifts;
}

/// "ok", or in a fleet "3 slower, 1997 ok".
Text outcome_of(const Drifts& drifts, bool gated) {
  std::map<Motion, std::size_t> tally;
  for (const Drift* drift : drifts) {
    ++tally[drift->motion];
  }
  std::string words;
  for (const auto& [motion, count] : tally) {
    words += fmt::format("{}{}{}", words.empty() ? "" : ", ",
                         drifts.size() > 1 ? fmt::format("{} ", count) : "", name(motion));
  }
  return {words, gated ? tone_of(tally.begin()->first) : Tone::faint};
}

std::vector<Text> row_of(const Drifts& drifts, bool fleet, bool gated) {
  const auto across = [&](double probability, auto part) {
    Samples values(drifts.size());
    std::ranges::transform(drifts, values.begin(), part);
    return quantile(std::move(values), probability);
  };
  const auto change = [](const Drift* drift) { return drift->change().value; };
  const Estimate only = drifts.front()->change();
  return {
      std::string{drifts.front()->cost->name},
      outcome_of(drifts, gated),
      format_duration(across(0.5, [](const Drift* drift) { return drift->before.value; })),
      format_duration(across(0.5, [](const Drift* drift) { return drift->after.value; })),
      signed_duration(across(0.5, change)),
      {fmt::format("{} to {}", signed_duration(fleet ? across(0, change) : only.low),
                   signed_duration(fleet ? across(1, change) : only.high)),
       Tone::faint},
      {format_duration(across(0.5, [](const Drift* drift) { return drift->floor; })), Tone::faint}};
}

Samples pooled(const Gpus& gpus, Runs GpuComparison::* side, std::size_t cost) {
  Samples samples;
  const std::size_t stride = 1 + gpus.size() / most_drawn;
  for (std::size_t index = 0; index < gpus.size(); index += stride) {
    for (const Run* run : quietest(gpus[index]->*side)) {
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
              {"cost", gated ? "result" : "not gated", "OLD", "NEW", "change",
               fleet ? "least to most" : "interval", "floor"}};
  Charts charts;
  for (std::size_t index = 0; index < costs().size(); ++index) {
    const Cost& cost = costs()[index];
    const Drifts drifts = drifts_of(gpus, cost);
    if (drifts.empty()) {
      continue;
    }
    table.rows.push_back(row_of(drifts, fleet, gated));
    if (!cost.chart.empty()) {
      charts.charts.push_back(
          {std::string{cost.chart}, "",
           histogram({{{"OLD", 3}, pooled(gpus, &GpuComparison::before, index)},
                      {{"NEW", 1}, pooled(gpus, &GpuComparison::after, index)}})});
    }
  }
  const Text legend{fleet ? "Medians over the GPUs. Each GPU is judged against its own OLD runs."
                          : "A change counts if it clears the floor and its interval, over all "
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
    if (!gpu.drifts.empty()) {
      const std::string& from = gpu.before.back()->member->record.gpu.name;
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
