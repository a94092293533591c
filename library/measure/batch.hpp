#pragma once

#include <vector>

#include "library/measure/own_kernel.hpp"
#include "library/measure/work_runner.hpp"

namespace gputime::own {

/// Samples under one timer, of one work or of several. CUPTI gives its readings only at the end.
class Batch {
 public:
  Batch(GuestBench& guest, SamplingMethod sampling);

  /// A reading that is not a sample, since the timer or the code may be cold. `into` must stay in
  /// place until `finish`.
  void warm_up(const WorkRunner& runner, Measurement& into) { time(runner, into, false); }
  /// Also rests the GPU afterwards, in the burst regime.
  void take(const WorkRunner& runner, Measurement& into) { time(runner, into, true); }
  /// Adds the readings to their measurements.
  void finish();

 private:
  struct Taken {
    Measurement* into;
    bool is_sample;
    double sm_khz;
  };

  void time(const WorkRunner& runner, Measurement& into, bool is_sample);

  GuestBench* guest_;
  SamplingMethod sampling_;
  std::unique_ptr<Timer> timer_;
  std::vector<Taken> taken_;
};

/// Copies the series and counts of a calibration into a method's measurement.
void add_calibration(const Measurement& calibration, Measurement& into);

}  // namespace gputime::own
