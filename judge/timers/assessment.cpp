#include "judge/timers/assessment.hpp"

#include <algorithm>
#include <cmath>

#include "judge/fleet/triage.hpp"
#include "judge/items.hpp"
#include "suites/catalogue.hpp"

namespace gputime {

std::vector<std::string> assessment_checks() {
  std::vector<Experiment> wanted;
  for (const auto& clock : enumerators<Clock>) {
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

TimerAssessment::TimerAssessment(Fleet of_one_record)
    : fleet(std::move(of_one_record)), timers(rate_timers(fleet)) {
  const Evidence evidence(fleet.only()->record);
  for (TimerRating& timer : timers) {
    timer.error = error_of(evidence, timer.method->value);
  }
  std::ranges::sort(timers, {}, [](const TimerRating& each) {
    return std::pair{each.error ? each.error->bound_at(0) : INFINITY, each.method};
  });
  for (const MethodInfo& method : methods) {
    if (!method.times_the_kernel()) {
      timers.push_back({.method = &method});
    }
  }
}

Item TimerAssessment::item_of(const TimerRating& rating) const {
  const auto& error = rating.error;
  const Record& record = fleet.only()->record;
  Item item{.kind = "timer",
            .subject = subject_of(fleet.records.front()),
            .id = std::string{rating.method->name},
            .verdict = name(rating.soundness),
            .unit = Unit::nanoseconds,
            .figure = error ? std::optional{Estimate::exact(error->offset.typical)} : std::nullopt,
            .advisory = rating.method->times_the_kernel() && rating.soundness != Soundness::sound,
            .suite = "timers"};
  const bool is_expected =
      rating.method->times_the_kernel() && rating.method->since <= record.catalogue_version;
  if (rating.reads_short) {
    item.status = ExitCode::violation;
    item.cause = {CauseKind::violation, "it reads less than the kernel's own time"};
  } else if (is_expected && !(error && rating.checked_against_witness)) {
    // A run stops at once on a busy GPU, and its checks are then inconclusive.
    const bool stopped_as_busy =
        std::ranges::count(record.measurements, name(WorkerStop::busy_gpu), &Measurement::stop) > 0;
    item.status = stopped_as_busy ? ExitCode::inconclusive : ExitCode::unfinished;
    item.cause = {stopped_as_busy ? CauseKind::gpu_neighbour : CauseKind::too_little_evidence,
                  "it was not checked on all reference kernels"};
  } else if (rating.negative_offset) {
    item.status = ExitCode::inconclusive;
    item.cause = {CauseKind::undecided, "its offset is negative, within the clocks' resolution"};
  }
  item.action = action_for(item.status, item.cause.kind);
  return item;
}

std::vector<std::string> TimerAssessment::good_enough(const TimerQuestion& question) const {
  std::vector<std::string> found;
  for (const TimerRating& each : timers) {
    if (each.usable() && each.error &&
        each.error->shortest_within(question.share) <= question.duration) {
      found.emplace_back(each.method->name);
    }
  }
  return found;
}

}  // namespace gputime
