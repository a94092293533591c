#include "judge/compare/compared_runs.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/clock_properties.hpp"
#include "core/clock_reasons.hpp"
#include "judge/compare/costs.hpp"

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

/// Further rounds are left out: their workers run few experiments, so they are not like the first.
std::vector<Estimate> by_process(const SampleSource& source, double probability,
                                 const Evidence& evidence) {
  std::vector<Estimate> all;
  try {
    for (int number = 0; number < round_count; ++number) {
      all.push_back(estimate_quantile(source(evidence.round(number)), probability));
    }
  } catch (const std::domain_error&) {
    // The checks that need these samples say why they are absent.
    all.clear();
  }
  return all;
}

double cycles_per_ns(const Kernel& kernel, const Evidence& evidence) {
  const experiment::KernelTiming timing{Method::host, kernel};
  const double time = sum(evidence.samples_or_none(timing.witness));
  return time > 0 ? sum(evidence.samples_or_none(timing.witness_cycles)) / time : 0;
}

CostSamples reading_of(const Cost& cost, const Evidence& evidence) {
  CostSamples reading{by_process(cost.samples, cost.quantile, evidence)};
  if (reading.processes.empty()) {
    return reading;
  }
  if (cost.per_host_work && evidence.has(experiment::BackToBackLaunches{}.host_work)) {
    reading.per_host_work = by_process(cost.per_host_work->samples, cost.quantile, evidence);
  }
  if (cost.kernel) {
    reading.cycles_per_ns = cycles_per_ns(*cost.kernel, evidence);
  }
  if (!cost.chart.empty()) {
    reading.sketch = sketch_of(cost.samples(evidence.round(0)));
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

bool is_same_run(const ComparedRun& first, const ComparedRun& second) {
  const auto identity = [](const Record& run) {
    return std::tie(run.started, run.seed, run.software);
  };
  return identity(first.judged->record) == identity(second.judged->record) &&
         std::ranges::equal(first.readings, second.readings, {}, &CostSamples::processes,
                            &CostSamples::processes);
}

void RunSetBuilder::add(std::size_t index, std::string path, Judgement judgement) {
  const Evidence evidence(judgement.record);
  ComparedRun run{.readings = std::vector<CostSamples>(costs().size()),
                  .gpu_clock_step = gpu_clock_step(evidence),
                  .throttled = !clock_reason::describe(clock_reason::seen(evidence)).empty()};
  std::ranges::transform(costs(), run.readings.begin(),
                         [&](const Cost& cost) { return reading_of(cost, evidence); });
  fleet_.add(index, std::move(path), std::move(judgement));
  const std::scoped_lock lock{mutex_};
  runs_.emplace(index, std::move(run));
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
