#include "library/measure/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/evidence.hpp"
#include "harness/methods/clock_reads.hpp"
#include "library/measure/judging/calibration.hpp"
#include "library/measure/own_kernel.hpp"
#include "library/measure/pacing.hpp"
#include "library/measure/references.hpp"
#include "library/measure/sample_budget.hpp"

namespace gputime::own {
namespace {

/// Samples under one timer, of one work or of several. CUPTI gives its readings only at the end.
class Batch {
 public:
  Batch(GuestBench& guest, SamplingMethod sampling)
      : guest_(&guest),
        sampling_(sampling),
        timer_(guest.bench().timer(sampling.method, std::nullopt)) {}

  /// A reading that is not a sample, since the timer or the code may be cold. `into` must stay in
  /// place until `finish`.
  void warm_up(const WorkRunner& runner, Measurement& into) { time(runner, into, false); }
  /// Also rests the GPU afterwards, in the burst regime.
  void take(const WorkRunner& runner, Measurement& into) { time(runner, into, true); }
  /// Adds the readings to their measurements.
  void finish() {
    const MethodReadings declared{sampling_.method};
    const std::vector<Nanoseconds> readings = timer_->finish();
    const std::vector<Nanoseconds>& gaps = timer_->gaps;
    const std::vector<std::size_t>& parts = timer_->parts;
    for (std::size_t index = 0; index < taken_.size(); ++index) {
      Measurement& into = *taken_[index].into;
      if (!parts.empty()) {
        into[declared.parts] =
            std::max(into[declared.parts], static_cast<std::int64_t>(parts.at(index)));
      }
      if (sampling_.whole_device) {
        into[declared.whole_device] = 1;
      }
      if (!taken_[index].is_sample) {
        into.counts.emplace(declared.first.key, readings.at(index).count());
        continue;
      }
      into.add(declared.reading, readings.at(index));
      into.add_number(declared.sm_khz, std::llround(taken_[index].sm_khz));
      if (!gaps.empty()) {
        into.add(declared.gaps, gaps.at(index));
      }
    }
  }

 private:
  struct Taken {
    Measurement* into;
    bool is_sample;
    double sm_khz;
  };

  void time(const WorkRunner& runner, Measurement& into, bool is_sample) {
    runner.prepare();
    const Nanoseconds took =
        host_time([&] { guest_->take_sample(sampling_, *timer_, [&] { runner.launch(); }); });
    taken_.push_back({&into, is_sample, guest_->sm_khz()});
    if (guest_->options().regime == Regime::burst) {
      rest_after_sample(*guest_, took, taken_.back().sm_khz);
    }
  }

  GuestBench* guest_;
  SamplingMethod sampling_;
  std::unique_ptr<Timer> timer_;
  std::vector<Taken> taken_;
};

/// Takes batches of rounds until `is_enough()`, or until a limit is reached.
void take_batches(std::span<const WorkRunner> runners, SamplingMethod sampling,
                  std::span<Measurement> results, const std::function<void(Batch&)>& take_round,
                  const std::function<bool()>& is_enough) {
  GuestBench& guest = runners.front().guest();
  bool converged = false;
  for (SampleBudget budget(guest.options()); !converged && budget.start_batch();) {
    Batch batch(guest, sampling);
    for (std::size_t index = 0; index < runners.size(); ++index) {
      batch.warm_up(runners[index], results[index]);
    }
    do {
      take_round(batch);
    } while (budget.count_one());
    batch.finish();
    converged = is_enough();
  }
  for (Measurement& result : results) {
    result[MethodReadings{sampling.method}.converged] = converged ? 1 : 0;
  }
}

void add_calibration(const Measurement& calibration, Measurement& into) {
  into.series.insert(calibration.series.begin(), calibration.series.end());
  into.counts.insert(calibration.counts.begin(), calibration.counts.end());
}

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

bool is_known_well(const Samples& readings, Method method, const GuestBench& guest) {
  const double precision = guest.options().precision;
  if (method == Method::events_gated && calls_differ(readings)) {
    return is_mean_precise(readings, precision);
  }
  if (method == Method::events_gated && calls_may_differ(readings)) {
    return false;
  }
  return is_precise(readings, precision, static_cast<double>(guest.state().clock_step.count()));
}

}  // namespace

void sample_work(const WorkRunner& runner, SamplingMethod sampling, Measurement& result) {
  const MethodReadings declared{sampling.method};
  GuestBench& guest = runner.guest();
  const Options& options = guest.options();
  const bool sustained = options.regime == Regime::sustained;
  if (sustained) {
    result[declared.unsettled] = settle(runner) ? 0 : 1;
  }
  // A capped clock swings within a second, so the first batch is spread over one.
  const auto load = std::chrono::round<Nanoseconds>(std::min<Microseconds>(options.time_limit, 1s) /
                                                    options.min_samples);
  const auto take_one = [&](Batch& batch) {
    if (sustained) {
      keep_loaded(runner, load);
    }
    batch.take(runner, result);
  };
  take_batches({&runner, 1}, sampling, {&result, 1}, take_one, [&] {
    return is_known_well(samples_of(result, declared.reading), sampling.method, guest);
  });
  // Among the samples, the references would evict the work's data from the caches.
  add_calibration(calibration_for(guest, sampling), result);
}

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
  const auto take_round = [&](Batch& batch) {
    if (orders.empty()) {
      orders = balanced_orders(runners.size(), random);
    }
    for (const std::size_t index : orders.back()) {
      take_turn(runners[index], batch, results[index], random);
    }
    orders.pop_back();
  };
  take_batches(runners, sampling, results, take_round, std::not_fn(needs_more));
}

}  // namespace gputime::own
