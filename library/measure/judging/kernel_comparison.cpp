#include "library/measure/judging/kernel_comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "judge/compare/differences.hpp"
#include "library/measure/judging/difference.hpp"
#include "library/measure/judging/interpretation.hpp"
#include "library/measure/judging/sm_clock.hpp"

namespace gputime::own {
namespace {

using KernelRecords = std::vector<const Timings*>;

/// A record holds one process, so it cannot show how far processes differ. At one clock, a kernel's
/// time has a standard deviation of at most 0.7% between them, so a difference has one of 1%.
/// A change of under 0.5 µs that is within the uncertainty is the timers' own noise.
constexpr Threshold kernel_threshold{.share = 0.03, .absolute = 100, .noise = 500};

/// Chooses a method that has a calibrated time in every record, preferring the records' best ones.
std::optional<Method> common_method(const KernelRecords& all) {
  std::vector<Method> candidates;
  for (const Timings* timings : all) {
    if (timings->best) {
      candidates.push_back(*timings->best);
    }
  }
  // Gated events come first, since a record prefers them where another method was misleading.
  std::ranges::sort(candidates, {}, [](Method each) { return each != Method::events_gated; });
  candidates.insert(candidates.end(), {Method::events_gated, Method::cupti_concurrent,
                                       Method::cupti_serial, Method::events, Method::host_synced});
  for (const Method method : candidates) {
    if (std::ranges::all_of(all,
                            [&](auto* each) { return calibrated_by(method, *each).has_value(); })) {
      return method;
    }
  }
  return std::nullopt;
}

/// The records of one kernel on one side. The fastest counts, and the intervals cover all.
struct ComparedSide {
  ComparedSide(Method method, const KernelRecords& records) {
    for (const Timings* timings : records) {
      const WorkRecord work(*timings->record);
      const Samples own = samples_ns((*timings)[method]);
      const Estimate each = estimate_of(calibrated_by(method, *timings).value_or(Calibrated{}));
      const WorkTraits traits = work.traits(method);
      const double reach = comparison_uncertainty(method, own, work.references(method), traits);
      sm_khz = each.value < time.value ? traits.sm_khz : sm_khz;
      shapes.emplace(traits.breadth, traits.parts);
      cover(time, each);
      cover(compared, {each.value, each.value - reach, each.value + reach});
      readings.insert(readings.end(), own.begin(), own.end());
    }
  }

  static void cover(Estimate& all, const Estimate& each) {
    all = {std::min(all.value, each.value), std::min(all.low, each.low),
           std::max(all.high, each.high)};
  }

  Estimate time{INFINITY, INFINITY, 0};
  /// Without the part of the uncertainty that work of a like shape shares.
  Estimate compared = time;
  std::set<std::pair<Breadth, double>> shapes;
  double sm_khz = 0;
  Samples readings;
};

std::string doubt_about(const KernelRecords& all) {
  for (const Timings* timings : all) {
    if (const std::string_view objection = objection_to_comparing(*timings); !objection.empty()) {
      return std::string{objection};
    }
  }
  return "";
}

/// Whether the change would be gone, had both sides run at one clock.
bool is_the_clocks(const KernelChange& change, const TimeDifference& difference) {
  if (change.sm_khz_before <= 0 || change.sm_khz_after <= 0 ||
      !clocks_differ(change.sm_khz_before, change.sm_khz_after)) {
    return false;
  }
  const double by_clock = difference.base.value * (change.sm_khz_before / change.sm_khz_after - 1);
  const TimeDifference rest{difference.base, difference.rise - Estimate::exact(by_clock)};
  const Change found = difference.change(kernel_threshold);
  return (found == Change::slower || found == Change::faster) &&
         rest.change(kernel_threshold) != found;
}

std::set<std::string> models_of(const KernelRecords& records) {
  std::set<std::string> models;
  for (const Timings* timings : records) {
    models.insert(timings->record->gpu.model());
  }
  return models;
}

/// A kernel that is held against nothing still answers for itself.
void leave_ungated(KernelChange& change, const KernelRecords& after) {
  for (const Timings* timings : after) {
    change.code = worse(change.code, exit_code_of(*timings));
  }
  if (change.code != ExitCode::pass) {
    const std::string doubt = doubt_about(after);
    change.remark += "; " + (doubt.empty() ? "it has no time" : doubt);
  }
}

void decide(KernelChange& change, const TimeDifference& difference, const KernelRecords& all) {
  if (change.remark = doubt_about(all); !change.remark.empty()) {
    change.result = "unclear";
    change.code = ExitCode::inconclusive;
  } else if (is_the_clocks(change, difference)) {
    change.result = "unclear";
    change.code = difference.rise.value > 0 ? ExitCode::inconclusive : ExitCode::pass;
    change.remark =
        fmt::format("the SM clock went from {:.0f} to {:.0f} MHz, which may be the cause",
                    change.sm_khz_before / 1e3, change.sm_khz_after / 1e3);
  } else {
    const Change result = difference.change(kernel_threshold);
    change.verdict = difference.verdict(kernel_threshold);
    change.result = name(result);
    if (result == Change::slower) {
      change.code = ExitCode::violation;
    } else if (result == Change::unclear) {
      change.code = ExitCode::inconclusive;
      change.remark = "slower, but within the uncertainty";
    }
  }
}

KernelChange change_of(std::string label, const KernelRecords& before, const KernelRecords& after) {
  KernelChange change{.label = std::move(label)};
  if (before.empty() || after.empty()) {
    change.result = before.empty() ? "added" : "missing";
    change.remark = before.empty() ? "only in NEW" : "only in OLD";
    leave_ungated(change, after);
    change.code = after.empty() ? ExitCode::unfinished : change.code;
    return change;
  }
  KernelRecords all = before;
  all.insert(all.end(), after.begin(), after.end());
  change.method = common_method(all);
  if (!change.method) {
    change.result = "not_comparable";
    change.code = ExitCode::unfinished;
    change.remark = "no method has a calibrated time in every record";
    return change;
  }
  ComparedSide old_side(*change.method, before);
  ComparedSide new_side(*change.method, after);
  const bool alike = old_side.shapes.size() == 1 && old_side.shapes == new_side.shapes;
  const TimeDifference difference{
      old_side.time, alike ? new_side.compared - old_side.compared : new_side.time - old_side.time};
  change.before = old_side.time;
  change.after = new_side.time;
  change.ratio = difference.ratio();
  change.sm_khz_before = old_side.sm_khz;
  change.sm_khz_after = new_side.sm_khz;
  change.readings_before = std::move(old_side.readings);
  change.readings_after = std::move(new_side.readings);
  if (models_of(all).size() > 1) {
    change.result = "not_gated";
    change.remark = "different GPU models";
    leave_ungated(change, after);
  } else {
    decide(change, difference, all);
  }
  return change;
}

/// One for each GPU model of a kernel that has several on a side, so that like meets like.
std::vector<KernelChange> changes_of(const std::string& label, const KernelRecords& before,
                                     const KernelRecords& after) {
  std::set<std::string> models = models_of(before);
  if (models.size() <= 1 && models_of(after).size() <= 1) {
    return {change_of(label, before, after)};
  }
  models.merge(models_of(after));
  std::vector<KernelChange> changes;
  for (const std::string& model : models) {
    const auto on_model = [&](KernelRecords side) {
      std::erase_if(side, [&](const Timings* each) { return each->record->gpu.model() != model; });
      return side;
    };
    changes.push_back(
        change_of(fmt::format("{} on {}", label, model), on_model(before), on_model(after)));
  }
  return changes;
}

}  // namespace

KernelComparison::KernelComparison(const std::vector<Timings>& before,
                                   const std::vector<Timings>& after,
                                   std::vector<BadInput> unusable)
    : bad_inputs(std::move(unusable)) {
  std::map<std::string, KernelRecords> old_kernels;
  std::map<std::string, KernelRecords> new_kernels;
  const auto group_by_label = [](const std::vector<Timings>& side,
                                 std::map<std::string, KernelRecords>& kernels) {
    std::vector<const Record*> records;
    for (const Timings& timings : side) {
      kernels[label_of(timings)].push_back(&timings);
      records.push_back(timings.record.get());
    }
    return records;
  };
  setup = comparing::setup_changes(group_by_label(before, old_kernels),
                                   group_by_label(after, new_kernels));

  if (old_kernels.size() == 1 && new_kernels.size() == 1) {
    const auto& [from, old_side] = *old_kernels.begin();
    const auto& [to, new_side] = *new_kernels.begin();
    changes = changes_of(from == to ? from : from + " → " + to, old_side, new_side);
    return;
  }
  for (const auto& [label, side] : new_kernels) {
    old_kernels.try_emplace(label);
  }
  for (const auto& [label, side] : old_kernels) {
    std::ranges::move(changes_of(label, side, new_kernels[label]), std::back_inserter(changes));
  }
}

ExitCode KernelComparison::exit_code() const {
  const bool any_pair = std::ranges::any_of(
      changes, [](const KernelChange& change) { return change.method.has_value(); });
  ExitCode code = any_pair ? ExitCode::pass : ExitCode::unfinished;
  for (const KernelChange& change : changes) {
    code = worse(code, change.code);
  }
  return bad_inputs.empty() ? code : ExitCode::bad_input;
}

}  // namespace gputime::own
