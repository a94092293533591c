#include "judge/compare/compared_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "core/clock_properties.hpp"
#include "core/clock_reasons.hpp"
#include "core/errors.hpp"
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
auto by_process(const auto& figure_of) {
  std::vector<decltype(figure_of(0))> all;
  try {
    for (int number = 0; number < round_count; ++number) {
      all.push_back(figure_of(number));
    }
  } catch (const std::domain_error&) {
    // The checks that need these samples say why they are absent.
    all.clear();
  }
  return all;
}

double cycles_per_ns(const Cost& cost, const Evidence& evidence) {
  if (!cost.kernel) {
    return median_if_any(evidence.samples_or_none(experiment::Conditions{}.sm_khz)).value_or(0) /
           1e6;
  }
  const experiment::KernelTiming timing{Method::host, *cost.kernel};
  const double time = sum(evidence.samples_or_none(timing.witness));
  return time > 0 ? sum(evidence.samples_or_none(timing.witness_cycles)) / time : 0;
}

/// A driver must not blunt the comparison by making its clocks coarser than any healthy one.
double resolution_of(Clock clock, const Evidence& evidence) {
  if (clock == Clock::host) {
    return 0;
  }
  // A reading of events or of CUPTI is compared with a witness, which has the GPU clock's steps.
  double step = coarsest_event_step_ns;
  try {
    step = std::min(step, std::max(clock_step(evidence, clock), clock_step(evidence, Clock::gpu)));
  } catch (const std::domain_error&) {
    // A partial run may not have measured the steps.
    step = coarsest_healthy_step_ns;
  }
  return step / 2;
}

/// `peers` has the typical calls of each process, or is empty.
CostSamples reading_of(const Cost& cost, const Evidence& evidence,
                       const std::vector<Samples>& peers, bool has_failed) {
  const auto figures_of = [&](const SampleSource& source) {
    return by_process([&](int number) {
      return estimate_quantile(source(evidence.round(number)), cost.quantile);
    });
  };
  if (cost.against_peers && peers.empty()) {
    return {};
  }
  CostSamples reading{figures_of(cost.samples)};
  const bool is_offset = (cost.clock != Clock::host && !cost.is_on_gpu()) || cost.id == "sync.wake";
  if (!is_offset && std::ranges::any_of(reading.processes,
                                        [](const Estimate& each) { return each.value <= 0; })) {
    if (!has_failed) {
      throw InputError(fmt::format("has impossible readings: {} is not positive", cost.id));
    }
    // The checks that failed say what is wrong with the clock.
    reading.processes.clear();
  }
  if (reading.processes.empty()) {
    return reading;
  }
  reading.resolution =
      resolution_of(cost.clock, evidence) / (cost.row == nullptr ? 1 : cost.row->calls);
  if (cost.per_host_work) {
    reading.per_host_work = figures_of(cost.per_host_work);
  } else if (cost.against_peers) {
    reading.per_host_work = by_process([&](int number) {
      return estimate_median(ratios(cost.samples(evidence.round(number)), peers.at(number)));
    });
  }
  for (int number = 0; cost.is_on_gpu() && number < round_count; ++number) {
    reading.ghz.push_back(cycles_per_ns(cost, evidence.round(number)));
  }
  if (!cost.chart.empty()) {
    reading.sketch = sketch_of(cost.samples(evidence.round(0)));
  }
  return reading;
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

Runs quietest(const Runs& runs) {
  Runs quiet = runs;
  std::erase_if(quiet, std::mem_fn(&ComparedRun::is_disturbed));
  return quiet.empty() ? runs : quiet;
}

void RunSetBuilder::add(std::size_t index, std::string path, Judgement judgement) {
  const Evidence evidence(judgement.record);
  const std::int64_t reasons = clock_reason::seen(evidence);
  ComparedRun run{.readings = std::vector<CostSamples>(cost_readings().size()),
                  .throttled = !clock_reason::describe(reasons).empty(),
                  .slowed_down = (reasons & clock_reason::trouble(judgement.record)) != 0 &&
                                 judgement.exit_code() == ExitCode::violation};
  const bool has_failed = judgement.count(Verdict::fail) > 0;
  const auto peers = by_process([&](int number) { return typical_calls(evidence.round(number)); });
  std::ranges::transform(cost_readings(), run.readings.begin(), [&](const Cost& cost) {
    return reading_of(cost, evidence, peers, has_failed);
  });
  fleet_.add(index, std::move(path), std::move(judgement));
  const std::scoped_lock lock{mutex_};
  runs_.emplace(index, std::move(run));
}

RunSet RunSetBuilder::finish(std::vector<BadInput> bad_inputs, const Expectations& expect,
                             Extent extent) && {
  RunSet set{std::move(fleet_).finish(std::move(bad_inputs), expect, extent)};
  for (const JudgedRecord& judged : set.fleet.records) {
    set.runs.emplace_back(std::move(runs_.at(judged.index))).judged = &judged;
  }
  return set;
}

}  // namespace gputime::comparing
