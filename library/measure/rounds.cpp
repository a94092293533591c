#include "library/measure/rounds.hpp"

#include <algorithm>
#include <numeric>

#include "library/measure/batch.hpp"
#include "library/measure/pacing.hpp"
#include "library/measure/references.hpp"
#include "library/measure/sample_budget.hpp"

namespace gputime::own {
namespace {

void take_turn(const WorkRunner& runner, Batch& batch, Measurement& result, std::mt19937& random) {
  const Options& options = runner.guest().options();
  if (options.regime == Regime::sustained) {
    // Candidates that alternate quickly share one clock, which hides what the hungrier one costs.
    keep_loaded(runner, 500ms);
    for (int sample = 0; sample < samples_per_turn(options.regime); ++sample) {
      keep_loaded(runner, 20ms);
      batch.take(runner, result);
    }
    return;
  }
  // The others have evicted this candidate's data. The number of calls varies, so that the samples
  // do not fall in step with work that differs in every nth call.
  if (options.cache == Cache::warm) {
    for (auto calls = 1 + random() % 2; calls > 0; --calls) {
      batch.warm_up(runner, result);
    }
  }
  batch.take(runner, result);
}

}  // namespace

std::vector<std::vector<std::size_t>> balanced_orders(std::size_t count, std::mt19937& random) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  std::vector<std::vector<std::size_t>> orders;
  for (std::size_t round = 0; round < count; ++round) {
    orders.push_back(order);
    std::ranges::rotate(order, order.begin() + 1);
  }
  std::ranges::shuffle(orders, random);
  return orders;
}

int samples_per_turn(Regime regime) { return regime == Regime::sustained ? fewest_samples : 1; }

void take_rounds(std::span<const WorkRunner> runners, SamplingMethod sampling,
                 std::span<Measurement> results, const std::function<bool()>& needs_more) {
  const MethodReadings declared{sampling.method};
  GuestBench& guest = runners.front().guest();
  const Options& options = guest.options();
  const Measurement calibration = calibration_for(guest, sampling);
  const bool settled = options.regime != Regime::sustained || settle(runners.front());
  for (Measurement& result : results) {
    add_calibration(calibration, result);
    result[declared.unsettled] = settled ? 0 : 1;
    result[declared.converged] = 0;
  }

  std::mt19937 random(std::random_device{}());
  std::vector<std::vector<std::size_t>> orders;
  bool decided = false;
  for (SampleBudget budget(options); !decided && budget.start_batch();) {
    Batch batch(guest, sampling);
    for (std::size_t index = 0; index < runners.size(); ++index) {
      batch.warm_up(runners[index], results[index]);
    }
    do {
      if (orders.empty()) {
        orders = balanced_orders(runners.size(), random);
      }
      for (const std::size_t index : orders.back()) {
        take_turn(runners[index], batch, results[index], random);
      }
      orders.pop_back();
    } while (budget.count_one());
    batch.finish();
    decided = !needs_more();
  }
  for (Measurement& result : results) {
    result[declared.converged] = decided ? 1 : 0;
  }
}

}  // namespace gputime::own
