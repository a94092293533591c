#include "library/measure/judging/kernel_comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "judge/compare/differences.hpp"
#include "library/measure/judging/interpretation.hpp"

namespace gputime::own {
namespace {

using KernelRecords = std::vector<const Timings*>;

std::string cost_id(const Timings& timings) {
  return fmt::format("{}.{}", comparing::own_costs, timings.name);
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
    if (std::ranges::all_of(all,
                            [&](auto* each) { return calibrated_by(method, *each).has_value(); })) {
      return method;
    }
  }
  return std::nullopt;
}

/// The allowance for a kernel's shape cancels between kernels of a like shape.
bool have_one_shape(Method method, const KernelRecords& all) {
  std::set<std::pair<Breadth, double>> shapes;
  for (const Timings* timings : all) {
    const WorkTraits traits = WorkRecord{*timings->record}.traits(method);
    shapes.emplace(traits.breadth, traits.parts);
  }
  return shapes.size() == 1;
}

/// Only the host's timers have an offset that drifts by microseconds.
bool offset_moved(Method method, const KernelRecords& all, const comparing::CostChange& cost) {
  constexpr double most_drift_ns = 2e3;
  const auto [least, most] = std::ranges::minmax(each_of(all, [&](const Timings* each) {
    return in_ns(calibrated_by(method, *each).value_or(Calibrated{}).offset);
  }));
  return (method == Method::events_gated || clock_of(method) == Clock::cupti) &&
         most - least > std::max(most_drift_ns, cost.before.value * cost.difference.threshold);
}

/// Each record is a run of one process. Its readings are added to `readings`.
comparing::CostSide side_of(Method method, const KernelRecords& records, bool one_shape,
                            Samples& readings) {
  comparing::CostSide side{.record = records.back()->record.get()};
  for (const Timings* timings : records) {
    const WorkRecord work(*timings->record);
    const WorkTraits traits = work.traits(method);
    const Samples own = samples_ns((*timings)[method]);
    const Calibrated calibrated = calibrated_by(method, *timings).value_or(Calibrated{});
    const double by_chance = scatter(own, work.references(method), traits);
    side.time.runs.push_back({Estimate::around(in_ns(calibrated.time), by_chance)});
    side.time.resolution =
        std::max(side.time.resolution, one_shape ? unshared_error(method, median(own), traits)
                                                 : in_ns(calibrated.uncertainty) - by_chance);
    side.ghz.push_back(traits.sm_khz / 1e6);
    readings.insert(readings.end(), own.begin(), own.end());
  }
  return side;
}

std::string doubt_about(const KernelRecords& all) {
  for (const Timings* timings : all) {
    if (const std::string_view objection = objection_to_comparing(*timings); !objection.empty()) {
      return std::string{objection};
    }
  }
  return "";
}

/// A kernel that is not compared gets the exit code that `report` gives it.
void leave_ungated(KernelChange& change, const KernelRecords& after) {
  for (const Timings* timings : after) {
    change.code = worse(change.code, exit_code_of(*timings));
  }
  if (change.code != ExitCode::pass) {
    const std::string doubt = doubt_about(after);
    change.remark += "; " + (doubt.empty() ? "it has no time" : doubt);
  }
}

std::string remark_on(const comparing::CostChange& cost) {
  if (cost.verdict() == Change::unclear && !cost.difference.may_be_slower) {
    return cost.clock_change.value_or(0) > -cost.rise() / 2 ? "the SM clock is higher"
                                                            : "perhaps faster";
  }
  if (cost.attribution > comparing::Attribution::more_cycles) {
    return fmt::format(
        "the SM clock changed by {}, which {}", format_change(cost.clock_change.value_or(0)),
        cost.attribution == comparing::Attribution::higher_clock ? "may hide slower code"
                                                                 : "may be the cause");
  }
  return cost.verdict() == Change::unclear
             ? "perhaps slower; records of more processes can settle it"
             : "";
}

/// The records of one kernel on one GPU model.
struct KernelPair {
  std::string label;
  KernelRecords before;
  KernelRecords after;
  bool of_one_model = true;
};

KernelChange change_of(const KernelPair& pair, const Policy& policy, std::size_t kernels) {
  const auto& [label, before, after, of_one_model] = pair;
  if (after.empty()) {
    return {label, "missing", ExitCode::unfinished, "only in OLD"};
  }
  KernelChange change{label, "added", ExitCode::pass, "only in NEW"};
  if (before.empty()) {
    leave_ungated(change, after);
    return change;
  }
  if (before.front()->cache != after.front()->cache ||
      before.front()->regime != after.front()->regime) {
    return {label, "not_comparable", ExitCode::unfinished, "the cache mode or the regime differs"};
  }
  KernelRecords all = before;
  all.insert(all.end(), after.begin(), after.end());
  change.method = common_method(all);
  if (!change.method) {
    return {label, "not_comparable", ExitCode::unfinished,
            "no method has a calibrated time in every record"};
  }
  const bool one_shape = have_one_shape(*change.method, all);
  const comparing::CostSide from =
      side_of(*change.method, before, one_shape, change.readings_before);
  const comparing::CostSide to = side_of(*change.method, after, one_shape, change.readings_after);
  const comparing::Sensitivity& known = comparing::sensitivity_of("own", to.record->gpu);
  const Noise noise{.tests = static_cast<double>(kernels)};
  change.cost = comparing::compare_cost(cost_id(*after.front()), known, from, to, noise, policy);
  if (!of_one_model) {
    change.result = "not_gated";
    change.remark = "different GPU models";
    leave_ungated(change, after);
    return change;
  }
  const std::string doubt = offset_moved(*change.method, all, change.cost)
                                ? "the timer's own offset moved by enough to hide a rise"
                                : doubt_about(all);
  if (!doubt.empty()) {
    change.cost.cast_doubt();
  }
  change.result = name(change.cost.verdict());
  change.code = change.cost.status();
  change.remark = doubt.empty() ? remark_on(change.cost) : doubt;
  return change;
}

/// If a side has several GPU models, adds a pair for each, so that like meets like.
void add_pairs(const KernelPair& whole, std::vector<KernelPair>& pairs) {
  // A driver may rename a card, so a UUID keeps the model that it first had.
  std::map<std::string, std::string> by_uuid;
  std::map<std::string, KernelPair> by_model;
  for (const auto side : {&KernelPair::before, &KernelPair::after}) {
    for (const Timings* timings : whole.*side) {
      const Gpu& gpu = timings->record->gpu;
      const std::string model =
          gpu.uuid.empty() ? gpu.model() : by_uuid.try_emplace(gpu.uuid, gpu.model()).first->second;
      (by_model.try_emplace(model, KernelPair{whole.label + " on " + model}).first->second.*side)
          .push_back(timings);
    }
  }
  const auto models_in = [&](KernelRecords KernelPair::* side) {
    return std::ranges::count_if(by_model,
                                 [&](const auto& each) { return !(each.second.*side).empty(); });
  };
  if (models_in(&KernelPair::before) <= 1 && models_in(&KernelPair::after) <= 1) {
    pairs.emplace_back(whole).of_one_model = by_model.size() == 1;
  } else {
    std::ranges::copy(by_model | std::views::values, std::back_inserter(pairs));
  }
}

std::vector<std::string> notices_of(const Policy& policy, const std::vector<Timings>& kernels) {
  std::vector<std::string> notices;
  const auto note = [&](const Rule& rule, std::string use) {
    if (std::ranges::any_of(kernels, [&](const Timings& each) {
          return rule.covers(cost_id(each)) && rule.scope.admits(*each.record);
        })) {
      notices.push_back(std::move(use));
    } else if (rule.is_of_costs && rule.checks.empty()) {
      notices.push_back(
          fmt::format("the rule for {} applies to no kernel ({})", rule.pattern, rule.origin));
    }
  };
  for (const Tolerance& each : policy.tolerances) {
    note(each.rule, describe(each, "threshold", ""));
  }
  for (const Waiver& each : policy.waivers) {
    note(each.rule, each.expires < policy.today ? describe_expiry(each) : describe_use(each));
  }
  for (const Rule& rule : policy.optional) {
    note(rule, fmt::format("not required: {} ({})", rule.pattern, rule.origin));
  }
  return notices;
}

}  // namespace

KernelComparison::KernelComparison(const std::vector<Timings>& before,
                                   const std::vector<Timings>& after, const Policy& policy,
                                   std::vector<BadInput> unusable)
    : bad_inputs(std::move(unusable)), notices(notices_of(policy, after)) {
  std::map<std::string, KernelPair> by_label;
  const auto add_side = [&](const std::vector<Timings>& kernels, KernelRecords KernelPair::* side) {
    std::vector<const Record*> records;
    for (const Timings& timings : kernels) {
      (by_label.try_emplace(label_of(timings), KernelPair{label_of(timings)}).first->second.*side)
          .push_back(&timings);
      records.push_back(timings.record.get());
    }
    return records;
  };
  setup = comparing::setup_changes(add_side(before, &KernelPair::before),
                                   add_side(after, &KernelPair::after));

  std::vector<KernelPair> pairs;
  const auto is_one_sided = [](const auto& each) {
    return each.second.before.empty() || each.second.after.empty();
  };
  if (by_label.size() == 2 && !before.empty() && !after.empty() &&
      std::ranges::all_of(by_label, is_one_sided)) {
    const KernelPair& from = by_label.at(label_of(before.front()));
    const KernelPair& to = by_label.at(label_of(after.front()));
    add_pairs({from.label + " → " + to.label, from.before, to.after}, pairs);
  } else {
    for (const KernelPair& whole : by_label | std::views::values) {
      add_pairs(whole, pairs);
    }
  }
  for (const KernelPair& pair : pairs) {
    changes.push_back(change_of(pair, policy, pairs.size()));
  }
}

}  // namespace gputime::own
