#include "library/measure/batch.hpp"

#include <algorithm>
#include <cmath>

#include "harness/methods/clock_reads.hpp"
#include "library/measure/pacing.hpp"

namespace gputime::own {

Batch::Batch(GuestBench& guest, SamplingMethod sampling)
    : guest_(&guest),
      sampling_(sampling),
      timer_(guest.bench().timer(sampling.method, std::nullopt)) {}

void Batch::time(const WorkRunner& runner, Measurement& into, bool is_sample) {
  runner.prepare();
  const Nanoseconds took =
      host_time([&] { guest_->take_sample(sampling_, *timer_, [&] { runner.launch(); }); });
  taken_.push_back({&into, is_sample, guest_->sm_khz()});
  if (guest_->options().regime == Regime::burst) {
    rest_after_sample(*guest_, took, taken_.back().sm_khz);
  }
}

void Batch::finish() {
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

void add_calibration(const Measurement& calibration, Measurement& into) {
  into.series.insert(calibration.series.begin(), calibration.series.end());
  into.counts.insert(calibration.counts.begin(), calibration.counts.end());
}

}  // namespace gputime::own
