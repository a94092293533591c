#include "judge/compare/compared_runs.hpp"

#include <algorithm>
#include <stdexcept>

#include "judge/compare/costs.hpp"
#include "record/clock_properties.hpp"

namespace gputime::comparing {
namespace {

constexpr std::size_t sketch_size = 200;

std::vector<float> sketch_of(Samples samples) {
  std::ranges::sort(samples);
  const std::size_t size = std::min(sketch_size, samples.size());
  std::vector<float> sketch(size);
  for (std::size_t index = 0; index < size; ++index) {
    sketch[index] = static_cast<float>(samples[(2 * index + 1) * samples.size() / size / 2]);
  }
  return sketch;
}

CostSamples reading_of(const Cost& cost, const Evidence& evidence) {
  CostSamples reading;
  try {
    for (int number = 0; number < round_count; ++number) {
      reading.rounds.push_back(
          estimate_quantile(cost.samples(evidence.round(number)), cost.quantile));
    }
    if (!cost.chart.empty()) {
      reading.sketch = sketch_of(cost.samples(evidence));
    }
  } catch (const std::domain_error&) {
    // The checks that need these samples say why they are absent.
    return {};
  }
  return reading;
}

double gpu_clock_step(const Evidence& evidence) {
  try {
    return std::min(clock_step(evidence, Clock::gpu), coarsest_healthy_step_ns);
  } catch (const std::domain_error&) {
    return coarsest_healthy_step_ns;
  }
}

}  // namespace

void RunSetBuilder::add(std::size_t index, std::string path, Judgement judgement) {
  const Evidence evidence(judgement.record);
  ComparedRun run{.readings = std::vector<CostSamples>(costs().size()),
                  .gpu_clock_step = gpu_clock_step(evidence)};
  std::ranges::transform(costs(), run.readings.begin(),
                         [&](const Cost& cost) { return reading_of(cost, evidence); });
  fleet_.add(index, std::move(path), std::move(judgement));
  const std::scoped_lock lock{mutex_};
  runs_[index] = std::move(run);
}

RunSet RunSetBuilder::finish(std::vector<BadInput> bad_inputs, const Expectations& expect,
                             Extent extent) && {
  RunSet set{std::move(fleet_).finish(std::move(bad_inputs), expect, extent)};
  for (auto& [index, run] : runs_) {
    run.judged = &set.fleet.records.at(set.runs.size());
    set.runs.push_back(std::move(run));
  }
  return set;
}

}  // namespace gputime::comparing
