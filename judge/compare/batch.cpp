#include "judge/compare/batch.hpp"

#include <algorithm>
#include <stdexcept>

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

Reading reading_of(const Cost& cost, const Evidence& evidence) {
  Reading reading;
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

}  // namespace

void BatchBuilder::add(std::size_t index, std::string path, Judgement judgement) {
  std::vector<Reading> readings(costs().size());
  const Evidence evidence(judgement.record);
  std::ranges::transform(costs(), readings.begin(),
                         [&](const Cost& cost) { return reading_of(cost, evidence); });
  fleet_.add(index, std::move(path), std::move(judgement));
  const std::scoped_lock lock{mutex_};
  readings_[index] = std::move(readings);
}

Batch BatchBuilder::finish(std::vector<BadInput> bad_inputs, const Expectations& expect,
                           Extent extent) && {
  Batch batch{std::move(fleet_).finish(std::move(bad_inputs), expect, extent)};
  for (auto& [index, readings] : readings_) {
    batch.runs.push_back({&batch.fleet.members.at(batch.runs.size()), std::move(readings)});
  }
  return batch;
}

}  // namespace gputime::comparing
