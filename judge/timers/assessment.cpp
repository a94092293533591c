#include "judge/timers/assessment.hpp"

#include <algorithm>
#include <cmath>

#include "suites/catalogue.hpp"

namespace gputime {

std::vector<std::string> assessment_checks() {
  std::vector<Experiment> wanted;
  for (const auto& clock : clocks) {
    wanted.insert(wanted.end(),
                  {experiment::ClockReadings{clock.value}, experiment::ClockRate{clock.value}});
  }
  for (const MethodInfo& method : methods) {
    // Every bound on an offset starts from the empty kernel.
    wanted.emplace_back(experiment::KernelTiming{method.value, kernel_named("empty")});
    for (const Kernel& kernel : reference_kernels) {
      wanted.emplace_back(experiment::KernelTiming{method.value, kernel});
    }
  }
  const auto is_wanted = [&](const Experiment& need) {
    return std::ranges::count(wanted, need) > 0;
  };
  std::vector<std::string> ids;
  for (const Check* check : select({"*"}, Level::quick)) {
    if (!check->vouches_for.empty() && std::ranges::all_of(needs_of({check}), is_wanted)) {
      ids.push_back(check->id);
    }
  }
  return ids;
}

TimerAssessment::TimerAssessment(Fleet of_one_record) : fleet(std::move(of_one_record)) {
  const Evidence evidence(fleet.only()->record);
  for (TimerRating& rating : rate_timers(fleet)) {
    const auto error = error_of(evidence, rating.method->value);
    timers.push_back({std::move(rating), error});
  }
  std::ranges::sort(timers, {}, [](const AssessedTimer& each) {
    return std::pair{each.error ? each.error->bound_at(0) : INFINITY, each.rating.method};
  });
  for (const MethodInfo& method : methods) {
    if (!method.times_the_kernel()) {
      timers.push_back({.rating = {.method = &method}});
    }
  }
}

ExitCode TimerAssessment::exit_code() const {
  ExitCode code = fleet.exit_code();
  const bool stopped_as_busy =
      std::ranges::count(fleet.only()->record.measurements,
                         row_of(worker_stops, WorkerStop::busy_gpu).name, &Measurement::stop) > 0;
  for (const auto& [rating, error] : timers) {
    const bool is_expected = rating.method->times_the_kernel() &&
                             rating.method->since <= fleet.records.front().record.catalogue_version;
    if (rating.reads_short) {
      code = worse(code, ExitCode::violation);
    } else if (is_expected && !(error && rating.checked_against_witness)) {
      // A run stops at once on a busy GPU, and its checks are then inconclusive.
      code = worse(code, stopped_as_busy ? ExitCode::inconclusive : ExitCode::unfinished);
    } else if (rating.negative_offset) {
      code = worse(code, ExitCode::inconclusive);
    }
  }
  return code;
}

std::vector<Method> TimerAssessment::good_enough(const TimerQuestion& question) const {
  std::vector<Method> found;
  for (const AssessedTimer& each : timers) {
    if (each.usable() && each.error &&
        each.error->shortest_within(question.share) <= question.duration) {
      found.push_back(each.rating.method->value);
    }
  }
  return found;
}

}  // namespace gputime
