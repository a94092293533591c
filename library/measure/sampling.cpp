#include "library/measure/sampling.hpp"

#include <algorithm>

#include "core/evidence.hpp"
#include "library/measure/batch.hpp"
#include "library/measure/judging/calibration.hpp"
#include "library/measure/pacing.hpp"
#include "library/measure/references.hpp"
#include "library/measure/sample_budget.hpp"

namespace gputime::own {
namespace {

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
  bool converged = false;
  for (SampleBudget budget(options); !converged && budget.start_batch();) {
    Batch batch(guest, sampling);
    batch.warm_up(runner, result);
    do {
      if (sustained) {
        keep_loaded(runner, load);
      }
      batch.take(runner, result);
    } while (budget.count_one());
    batch.finish();
    converged = is_known_well(samples_of(result, declared.reading), sampling.method, guest);
  }
  result[declared.converged] = converged ? 1 : 0;
  // Among the samples, the references would evict the work's data from the caches.
  add_calibration(calibration_for(guest, sampling), result);
}

}  // namespace gputime::own
