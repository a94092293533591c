#include "judge/kernels/kernel_comparison.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "judge/compare/differences.hpp"
#include "judge/kernels/interpretation.hpp"

namespace gputime::own {
namespace {

using KernelRecords = std::vector<const Timings*>;

/// A record holds one process, so it cannot show how far processes differ. The canonical kernels
/// repeat within 2% at one clock, and boost moves the clock with the card's temperature.
/// A change of under 0.5 µs that is within the uncertainty is the timers' own noise.
constexpr Threshold kernel_threshold{.share = 0.05, .noise = 500, .binds_interval = true};

const Timing* calibrated_by(Method method, const Timings& timings) {
  const auto found = std::ranges::find(timings.methods, method, &Timing::method);
  return found != timings.methods.end() && found->calibrated ? &*found : nullptr;
}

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
    if (std::ranges::all_of(all, [&](auto* each) { return calibrated_by(method, *each); })) {
      return method;
    }
  }
  return std::nullopt;
}

Estimate time_of(Method method, const KernelRecords& side, Samples& readings) {
  Estimate all{INFINITY, INFINITY, 0};
  for (const Timings* timings : side) {
    const Timing& timing = (*timings)[method];
    const Calibrated calibrated = timing.calibrated.value_or(Calibrated{});
    const double time = in_ns(calibrated.time);
    const double uncertainty = in_ns(calibrated.uncertainty);
    all = {std::min(all.value, time), std::min(all.low, std::max(time - uncertainty, 0.0)),
           std::max(all.high, time + uncertainty)};
    std::ranges::copy(samples_ns(timing), std::back_inserter(readings));
  }
  return all;
}

/// Why the two sides' times do not show the kernel alone, if they do not.
std::string doubt_about(const KernelRecords& all) {
  for (const Timings* timings : all) {
    if (timings->noticed(Notice::Kind::gpu_shared)) {
      return "something else was using the GPU";
    }
  }
  return "";
}

void decide(KernelChange& change, const KernelRecords& all) {
  std::set<std::pair<std::string, int>> models;
  for (const Timings* timings : all) {
    models.emplace(timings->record->gpu.name, timings->record->gpu.multiprocessors);
  }
  if (models.size() > 1) {
    change.result = "not_gated";
    change.remark = "different GPU models";
  } else if (change.remark = doubt_about(all); !change.remark.empty()) {
    change.result = "unclear";
    change.code = ExitCode::inconclusive;
  } else {
    const Change result = classify_change(change.before, change.after, kernel_threshold);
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
    change.code = before.empty() ? ExitCode::pass : ExitCode::unfinished;
    change.remark = before.empty() ? "only in NEW" : "only in OLD";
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
  change.before = time_of(*change.method, before, change.readings_before);
  change.after = time_of(*change.method, after, change.readings_after);
  decide(change, all);
  return change;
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
    changes.push_back(change_of(from == to ? from : from + " → " + to, old_side, new_side));
    return;
  }
  for (const auto& [label, side] : new_kernels) {
    old_kernels.try_emplace(label);
  }
  for (const auto& [label, side] : old_kernels) {
    changes.push_back(change_of(label, side, new_kernels[label]));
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
