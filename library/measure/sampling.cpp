#include "library/measure/sampling.hpp"

#include <algorithm>
#include <cmath>

#include "core/evidence.hpp"
#include "harness/methods/clock_reads.hpp"
#include "library/measure/judging/calibration.hpp"
#include "library/measure/own_kernel.hpp"
#include "library/measure/pacing.hpp"
#include "library/measure/references.hpp"
#include "library/measure/stages.hpp"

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
    const std::vector<cupti::Gaps>& gaps = timer_->gaps;
    if (timer_->saw_other_gpu) {
      refuse_other_gpu();
    }
    for (std::size_t index = 0; index < taken_.size(); ++index) {
      Measurement& into = *taken_[index].into;
      into.counts.emplace(declared.first.key, readings.at(index).count());
      if (!gaps.empty()) {
        into[declared.parts] = std::max(into[declared.parts], gaps.at(index).parts);
      }
      if (sampling_.whole_device) {
        into[declared.whole_device] = 1;
      }
      if (!taken_[index].is_sample) {
        continue;
      }
      into.add(declared.reading, readings.at(index));
      into.add_number(declared.sm_khz, std::llround(taken_[index].sm_khz));
      if (!gaps.empty()) {
        into.add(declared.gaps, gaps.at(index).total);
        into.add_number(declared.launch_gaps, gaps.at(index).between_launches);
        into.add_number(declared.transfers, gaps.at(index).transfers);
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
    Nanoseconds took =
        host_time([&] { guest_->take_sample(sampling_, *timer_, [&] { runner.launch(); }); });
    // Behind a gate, the GPU has rested while the host queued the work.
    took -= sampling_.method == Method::events_gated ? runner.queuing : 0ns;
    taken_.push_back({&into, is_sample, guest_->sm_khz()});
    if (guest_->options().regime == Regime::burst) {
      rest_after_sample(runner, took, taken_.back().sm_khz);
    }
  }

  GuestBench* guest_;
  SamplingMethod sampling_;
  std::unique_ptr<Timer> timer_;
  std::vector<Taken> taken_;
};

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

class MethodSampler final : public Sampler {
 public:
  MethodSampler(const StageWorks& works, SamplingMethod sampling)
      : works_(&works), options_(&works.guest().options()), sampling_(sampling) {}

  void start_batch(const CandidateSet& candidates) override {
    batch_ = std::make_unique<Batch>(works_->guest(), sampling_);
    for (std::size_t each = 0; each < candidates.size(); ++each) {
      // Behind a gate or between CUPTI's stamps, a cold timer costs long work nothing that shows.
      if (candidates[each] && !(options_->hurry && works_->runners[each].is_long())) {
        *works_->latest = each;
        batch_->warm_up(works_->runners[each], *works_->results[each]);
      }
    }
  }

  Nanoseconds take_turn(std::size_t candidate) override {
    const WorkRunner& runner = works_->runners[candidate];
    Measurement& result = *works_->results[candidate];
    *works_->latest = candidate;
    return host_time([&] {
      works_->undecided ? take_among_others(runner, result) : take_alone(runner, result);
    });
  }

  CandidateSet finish_batch() override {
    batch_->finish();
    batch_.reset();
    if (works_->undecided) {
      return works_->undecided();
    }
    const MethodReadings declared{sampling_.method};
    const Measurement& result = *works_->results.front();
    Samples readings = samples_of(result, declared.reading);
    if (result.series.contains(declared.gaps.key)) {
      readings = differences(readings, samples_of(result, declared.gaps));
    }
    return {!is_known_well(readings, sampling_.method, works_->guest())};
  }

 private:
  void take_alone(const WorkRunner& runner, Measurement& result) {
    if (options_->regime == Regime::sustained) {
      // A capped clock swings within a second, so the first batch is spread over one.
      keep_loaded(runner,
                  std::chrono::round<Nanoseconds>(std::min<Microseconds>(options_->time_limit, 1s) /
                                                  options_->min_samples));
    }
    batch_->take(runner, result);
  }

  void take_among_others(const WorkRunner& runner, Measurement& result) {
    Batch& batch = *batch_;
    if (options_->regime == Regime::sustained) {
      keep_loaded(runner, own_load);
      for (int sample = 0; sample < samples_per_turn(options_->regime); ++sample) {
        keep_loaded(runner, 20ms);
        batch.take(runner, result);
      }
      return;
    }
    // The others have evicted this candidate's data. The number of calls varies, so that the
    // samples do not fall in step with work that differs in every nth call.
    if (options_->cache == Cache::warm) {
      for (auto calls = random_() % 2 + (runner.is_long() ? 0 : 1); calls > 0; --calls) {
        batch.warm_up(runner, result);
      }
    }
    batch.take(runner, result);
  }

  const StageWorks* works_;
  const Options* options_;
  SamplingMethod sampling_;
  std::unique_ptr<Batch> batch_;
  std::minstd_rand random_{std::random_device{}()};
};

}  // namespace

void take_samples(const StageWorks& works, SamplingMethod sampling) {
  const MethodReadings declared{sampling.method};
  GuestBench& guest = works.guest();
  const auto for_results = [&](const auto& action) {
    for (std::size_t each = 0; each < works.results.size(); ++each) {
      if (works.chosen[each]) {
        action(*works.results[each], each);
      }
    }
  };
  const auto calibrate = [&] {
    const Measurement calibration = calibration_for(guest, sampling);
    for_results([&](Measurement& result, std::size_t) {
      result.series.insert(calibration.series.begin(), calibration.series.end());
      result.counts.insert(calibration.counts.begin(), calibration.counts.end());
    });
  };
  // A ranking is judged while it is taken. A lone work's calibration comes last, at the clock that
  // the work has left.
  if (works.undecided) {
    calibrate();
  }
  const bool settled = guest.options().regime != Regime::sustained || settle(works.runners.front());
  for_results([&](Measurement& result, std::size_t) {
    result[declared.unsettled] = settled ? 0 : 1;
    result[declared.converged] = 0;
  });
  MethodSampler sampler(works, sampling);
  Limits limits(guest.options());
  if (guest.options().hurry && works.runners.front().pace > 400us) {
    limits.first_batch = fewest_samples;
  }
  const CandidateSet stopped = take_rounds(sampler, works.chosen, limits);
  for_results([&](Measurement& result, std::size_t each) {
    result[declared.converged] = stopped[each] ? 0 : 1;
  });
  if (!works.undecided) {
    calibrate();
  }
}

}  // namespace gputime::own
