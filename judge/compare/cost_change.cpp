#include "judge/compare/cost_change.hpp"

#include <algorithm>
#include <cmath>

#include "judge/compare/trimmed_mean.hpp"

namespace gputime::comparing {
namespace {

/// The same kernel differs by up to 2% between two cards of one model.
constexpr double card_to_card = 0.025;
/// In known spreads. Processes that differ by more are not of one kind.
constexpr double far_out = 3;
/// No kernel's data is larger, so with this much room all have their full size.
constexpr std::int64_t ample_bytes = std::int64_t{1} << 30U;

/// One cost in one side's runs of a GPU.
struct CostSide {
  const Runs* runs;
  std::size_t cost;

  using Figures = std::vector<Estimate> CostSamples::*;

  [[nodiscard]] Samples values(Figures figures, double Estimate::* part = &Estimate::value) const {
    Samples all;
    for (const ComparedRun* run : *runs) {
      for (const Estimate& process : run->readings[cost].*figures) {
        all.push_back(process.*part);
      }
    }
    return all;
  }
  /// The highest figure that all processes of one run reach.
  [[nodiscard]] double slowest_run(Figures figures) const {
    double slowest = -HUGE_VAL;
    for (const ComparedRun* run : *runs) {
      if (const std::vector<Estimate>& processes = run->readings[cost].*figures;
          !processes.empty()) {
        slowest = std::max(slowest, std::ranges::min(processes, {}, &Estimate::value).value);
      }
    }
    return slowest;
  }
  [[nodiscard]] bool has_host_work() const {
    return values(&CostSamples::per_host_work).size() == values(&CostSamples::processes).size();
  }
  [[nodiscard]] std::optional<double> cycles_per_ns() const {
    Samples known;
    for (const ComparedRun* run : *runs) {
      known.push_back(run->readings[cost].cycles_per_ns);
    }
    std::erase(known, 0);
    return median_if_any(known);
  }
  [[nodiscard]] bool disturbed() const { return !runs->back()->judged->disturbances.empty(); }
  [[nodiscard]] const Record& record() const { return runs->back()->judged->record; }
};

Threshold threshold_for(const Cost& cost, const Sensitivity& sensitivity, const CostSide& before,
                        const CostSide& after, const Policy& policy) {
  if (const Tolerance* own = policy.tolerance_for(cost.full_id(), after.record())) {
    return own->unit == Unit::percent ? Threshold{own->bound / 100} : Threshold{0, own->bound};
  }
  Threshold threshold = sensitivity.threshold;
  if (sensitivity.plus_clock_step) {
    // The finer step is taken, so that a driver cannot raise its own thresholds.
    threshold.absolute +=
        std::min(before.runs->back()->gpu_clock_step, after.runs->back()->gpu_clock_step);
  }
  if (before.record().gpu.uuid != after.record().gpu.uuid) {
    threshold.share = std::max(threshold.share, card_to_card);
  }
  return threshold;
}

Attribution attribution_of(const CostChange& change, const CostSide& before,
                           const CostSide& after) {
  const double rise = change.rise();
  const auto [less, more] =
      std::minmax(before.record().workload_bytes, after.record().workload_bytes);
  // A kernel that does not fit is halved.
  if (less > 0 && less < ample_bytes && less != more && rise > 0.5) {
    return Attribution::other_size;
  }
  if (!change.clock_change) {
    return Attribution::none;
  }
  const double rise_in_cycles = (1 + rise) * (1 + *change.clock_change) - 1;
  if (rise_in_cycles > std::min(rise / 2, change.detectable_rise())) {
    return Attribution::more_cycles;
  }
  return std::ranges::any_of(*after.runs, &ComparedRun::throttled) ? Attribution::throttling
                                                                   : Attribution::lower_clock;
}

CostChange change_between(const CostSide& before, const CostSide& after, const Policy& policy,
                          std::size_t tests) {
  const Cost& cost = costs()[before.cost];
  const bool per_host_work = cost.per_host_work && before.has_host_work() && after.has_host_work();
  const Sensitivity& sensitivity =
      per_host_work ? cost.per_host_work->sensitivity : cost.sensitivity;
  const auto figures = per_host_work ? &CostSamples::per_host_work : &CostSamples::processes;
  const TrimmedMean from(before.values(figures));
  const TrimmedMean to(after.values(figures));
  const auto ns_per_unit = [&](const CostSide& side, const TrimmedMean& mean) {
    return mean.value > 0 ? TrimmedMean(side.values(&CostSamples::processes)).value / mean.value
                          : 1;
  };
  const double ns = ns_per_unit(before, from);

  const double freedom = from.kept + to.kept - 2;
  const auto error_at = [&](double spread) {
    return ns * std::hypot(spread * std::sqrt(1 / from.kept + 1 / to.kept),
                           sensitivity.drift * from.value);
  };
  const double known = sensitivity.spread * std::abs(from.value);
  const double critical = critical_value(freedom, tests);
  const double margin =
      critical * error_at(blended_spread(known, from.squares + to.squares, freedom));
  const auto with_margin = [&](double value) {
    return Estimate{ns * value, ns * value - margin / 2, ns * value + margin / 2};
  };
  CostChange change{.cost = &cost,
                    .before = with_margin(from.value),
                    .after = with_margin(to.value),
                    .usual_error = error_at(known),
                    .excused = policy.excuses(cost.full_id(), after.record())};

  Threshold threshold = threshold_for(cost, sensitivity, before, after, policy);
  threshold.noise = critical * change.usual_error;
  change.threshold = threshold.between(change.before, change.after);
  change.result = classify_change(change.before, change.after, threshold);
  // One slow process in OLD must not hide a rise above the others.
  if (const double lowest = ns * from.least;
      change.result == Change::ok && from.value - from.least > far_out * known &&
      change.after.value - lowest >
          std::max(threshold.noise, threshold.between(Estimate::exact(lowest), change.after))) {
    change.result = Change::unclear;
  } else if (change.result == Change::unclear &&
             ns * (TrimmedMean(after.values(figures, &Estimate::low)).value - from.value) <=
                 change.threshold) {
    // A tail or a one-off cost can leap in one process on a couple of samples.
    change.result = Change::ok;
  }

  // A whole run of NEW that is slower must not be averaged away by NEW's other runs.
  const double one_run =
      std::max(change.threshold, critical * ns * std::hypot(known, sensitivity.drift * from.value));
  if (change.result > Change::unclear && after.runs->size() > 1 &&
      ns * (after.slowest_run(figures) - from.value) > one_run) {
    change.result = Change::unclear;
  }

  if (per_host_work && ns > 0) {
    change.host_change = ns_per_unit(after, to) / ns - 1;
  }
  if (const auto old_clock = before.cycles_per_ns(), new_clock = after.cycles_per_ns();
      old_clock && new_clock) {
    change.clock_change = *new_clock / *old_clock - 1;
  }
  if (change.result <= Change::unclear && cost.kernel) {
    change.attribution = attribution_of(change, before, after);
  }
  if (before.disturbed() || after.disturbed() || change.attribution >= Attribution::throttling) {
    change.result = change.result <= Change::unclear ? Change::unclear : Change::ok;
  }
  return change;
}

}  // namespace

double CostChange::share(double duration) const {
  return duration / std::max(std::abs(before.value), 1.0);
}

double CostChange::detectable() const {
  return std::max(threshold, change().high - change().value);
}

Runs quietest(const Runs& runs) {
  Runs quiet = runs;
  std::erase_if(quiet, [](const ComparedRun* run) { return !run->judged->disturbances.empty(); });
  return quiet.empty() ? runs : quiet;
}

std::vector<CostChange> cost_changes_between(const Runs& before, const Runs& after,
                                             const Policy& policy, std::size_t gpu_count) {
  const Runs old_runs = quietest(before);
  const Runs new_runs = quietest(after);
  std::vector<CostChange> changes;
  for (std::size_t index = 0; index < costs().size(); ++index) {
    const CostSide from{&old_runs, index};
    const CostSide to{&new_runs, index};
    if (!from.values(&CostSamples::processes).empty() &&
        !to.values(&CostSamples::processes).empty()) {
      changes.push_back(change_between(from, to, policy, costs().size() * gpu_count));
    }
  }
  return changes;
}

PooledChange pool(const std::vector<const CostChange*>& changes) {
  const auto shares = [&](const auto& part) {
    Samples all;
    for (const CostChange* each : changes) {
      all.push_back(each->share(std::invoke(part, *each)));
    }
    return all;
  };
  const TrimmedMean mean(shares([](const CostChange& each) { return each.change().value; }));
  const double spread =
      blended_spread(median(shares(&CostChange::usual_error)), mean.squares, mean.kept - 1);
  const double margin =
      critical_value(mean.kept - 1, costs().size()) * spread / std::sqrt(mean.kept);
  const double threshold = median(shares(&CostChange::threshold));
  const Estimate change{mean.value, mean.value - margin, mean.value + margin};
  // Each GPU answers for its own doubts, so the pool is never unclear.
  const Change result = classify_change(Estimate::exact(0), change, {0, threshold, HUGE_VAL});
  return {changes.front()->cost,
          changes.size(),
          change,
          std::max(threshold, margin),
          result,
          std::min(mean.value / 2,
                   mean.value - far_out * std::sqrt(mean.squares / std::max(mean.kept - 1, 1.0)))};
}

}  // namespace gputime::comparing
