#include "judge/compare/blockers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace gputime::comparing {
namespace {

const std::string& driver_of(const ComparedRun* run) { return run->judged->record.software.driver; }

/// Removes the unusable runs, unless all are. Returns whether it removed any.
bool leave_out(Runs& runs, const auto& is_unusable) {
  return !std::ranges::all_of(runs, is_unusable) && std::erase_if(runs, is_unusable) > 0;
}

bool is_injected(const ComparedRun* run) { return !run->judged->record.fault.empty(); }

Blocker of_old(std::string what, std::string detail = "") {
  return {.what = std::move(what), .detail = std::move(detail), .action = Action::record_old_again};
}

Blocker blocker_of(const VerdictChange& change) {
  const std::string_view from = verdict_name(change.before);
  const std::string_view to = verdict_name(change.after);
  const Cause cause = change.cause();
  return {change.code,
          change.id,
          from == to ? fmt::format("{} on both sides", to) : fmt::format("{} → {}", from, to),
          cause.text,
          cause.summary,
          action_for(change.code, cause.kind),
          0,
          remedy_for(cause.kind)};
}

/// For a GPU that has nothing to be compared with.
std::vector<Blocker> own_blockers(const GpuComparison& gpu) {
  const char* const what = gpu.pairing == Pairing::added ? "only in NEW, and does not pass"
                                                         : "of another model, and does not pass";
  std::vector<Blocker> all;
  for (const ComparedRun* run : gpu.after) {
    const JudgedRecord& judged = *run->judged;
    if (judged.code != ExitCode::pass) {
      const auto first = std::ranges::find(judged.results, judged.code, &CheckResult::code);
      const Cause cause = first == judged.results.end()
                              ? Cause{CauseKind::none, "no required check passed"}
                              : *first->cause;
      // This one blocker stands for all of the run's checks, so its remedy must mend each failure.
      const bool one_cause = std::ranges::all_of(judged.results, [&](const CheckResult& each) {
        return each.code != judged.code || each.cause->kind == cause.kind;
      });
      all.push_back({judged.code, "", what, cause.text, cause.summary,
                     action_for(judged.code, cause.kind), 0,
                     one_cause ? remedy_for(cause.kind) : Remedy::none});
    }
  }
  return all;
}

bool has_result(const ComparedRun* run) {
  return std::ranges::any_of(run->judged->results, [](const CheckResult& result) {
    return result.verdict != Verdict::error && result.verdict != Verdict::unsupported;
  });
}

/// A cost that one side has and the comparison lacks could hide a slowdown.
std::vector<std::string_view> uncompared_costs(const GpuComparison& gpu, const Runs& side,
                                               const Policy& policy) {
  std::vector<std::string_view> ids;
  for (std::size_t index = 0; index < costs().size(); ++index) {
    const Cost& cost = costs()[index];
    const auto has_it = [&](const ComparedRun* run) {
      return !run->readings[index].processes.empty();
    };
    if (gpu.change_of(cost) == nullptr && std::ranges::any_of(side, has_it) &&
        !policy.excuses(cost.full_id(), gpu.record())) {
      ids.push_back(cost.id);
    }
  }
  return ids;
}

/// Whether the run is whole but for checks that were waived without a figure.
bool has_waived_gaps(const ComparedRun* run) {
  const JudgedRecord& judged = *run->judged;
  return !judged.partial && judged.code == ExitCode::pass &&
         std::ranges::any_of(judged.results, [](const CheckResult& result) {
           return result.verdict == Verdict::waived && !result.measured;
         });
}

void add_gaps(const GpuComparison& gpu, const Policy& policy, std::vector<Blocker>& all) {
  // If NEW's checks could not run, they already say why it lacks costs.
  const bool new_is_explained = std::ranges::any_of(
      gpu.verdicts, [](const VerdictChange& each) { return each.code != ExitCode::pass; });
  for (const bool is_old : {false, true}) {
    const Runs& runs = is_old ? gpu.before : gpu.after;
    const char* const side = is_old ? "OLD" : "NEW";
    const Action action = is_old ? Action::record_old_again : Action::rerun;
    if (const ComparedRun* run = quietest(runs).back(); !run->judged->disturbances.empty()) {
      const Cause& cause = run->judged->disturbances.front();
      all.push_back({ExitCode::inconclusive, "", fmt::format("{} was disturbed", side), cause.text,
                     cause.summary, action});
    } else if (std::ranges::none_of(runs, has_result)) {
      all.push_back({.what = fmt::format("{} measured nothing", side), .action = action});
    } else if (const auto lacking = uncompared_costs(gpu, is_old ? gpu.after : gpu.before, policy);
               !lacking.empty() && std::ranges::none_of(runs, has_waived_gaps) &&
               (is_old || !new_is_explained)) {
      all.push_back(
          {.what = fmt::format("{} lacks costs that the other side has", side),
           .detail = fmt::format(
               "{}{}",
               fmt::join(std::span{lacking}.first(std::min<std::size_t>(lacking.size(), 4)), ", "),
               lacking.size() > 4 ? fmt::format(" and {} more", lacking.size() - 4) : ""),
           .action = action});
    }
  }
}

}  // namespace

Runs baseline_of(Runs before) {
  leave_out(before, is_injected);
  return before;
}

UsableRuns usable_runs(const GpuComparison& gpu) {
  UsableRuns usable{gpu.before, gpu.after};
  auto& [before, after, blockers] = usable;
  leave_out(after, [](const ComparedRun* run) { return run->judged->too_old; });
  leave_out(after, [&](const ComparedRun* run) {
    return std::ranges::any_of(gpu.before,
                               [&](const ComparedRun* old) { return is_same_run(*old, *run); });
  });

  // OLD's first run and NEW's last say which driver each side is about.
  const std::string& old_driver = driver_of(gpu.before.front());
  const std::string& new_driver = driver_of(after.back());
  if (leave_out(after, [&](const ComparedRun* run) { return driver_of(run) != new_driver; })) {
    blockers.push_back(
        {.what = "NEW has records of several drivers",
         .detail = fmt::format("only the costs under {} were compared; remove the other records",
                               new_driver)});
  }
  if (leave_out(before, [&](const ComparedRun* run) { return driver_of(run) != old_driver; })) {
    blockers.push_back(
        of_old("OLD has records of several drivers",
               fmt::format("only the costs under {} were compared; remove the other records",
                           old_driver)));
  }

  before = baseline_of(before);
  if (is_injected(before.back())) {
    blockers.push_back(
        of_old("OLD was made under an injected fault", before.back()->judged->record.fault));
  }
  return usable;
}

void block_unchanged_drivers(std::vector<GpuComparison>& gpus) {
  std::set<std::string> left;
  std::set<std::string> taken;
  for (const GpuComparison& gpu : gpus) {
    if (gpu.pairing == Pairing::compared &&
        driver_of(gpu.before.front()) != driver_of(gpu.after.back())) {
      left.insert(driver_of(gpu.before.front()));
      taken.insert(driver_of(gpu.after.back()));
    }
  }
  for (GpuComparison& gpu : gpus) {
    if (gpu.pairing != Pairing::compared ||
        driver_of(gpu.before.front()) != driver_of(gpu.after.back())) {
      continue;
    }
    if (const std::string& kept = driver_of(gpu.after.back()); taken.contains(kept)) {
      gpu.blockers.push_back(of_old("OLD already has the new driver, unlike other GPUs", kept));
    } else if (left.contains(kept)) {
      gpu.blockers.push_back({.what = "NEW still has the old driver, unlike other GPUs",
                              .detail = kept,
                              .remedy = Remedy::install_driver});
    }
  }
}

void block_unpaired(Comparison& comparison) {
  Hosts short_in_old;
  for (const HostFinding& shortfall : comparison.before.fleet.shortfalls) {
    short_in_old.insert(shortfall.hosts.begin(), shortfall.hosts.end());
  }
  std::map<std::string_view, const Record*> in_new;
  for (const JudgedRecord& judged : comparison.after.fleet.records) {
    in_new[judged.record.host.name] = &judged.record;
  }
  const auto count = [&](Pairing pairing) {
    return std::ranges::count(comparison.gpus, pairing, &GpuComparison::pairing);
  };
  const bool mostly_new =
      count(Pairing::added) > count(Pairing::compared) + count(Pairing::missing);
  for (GpuComparison& gpu : comparison.gpus) {
    const std::string& host = gpu.record().host.name;
    if (gpu.pairing == Pairing::added && (mostly_new || short_in_old.contains(host))) {
      gpu.blockers.push_back(of_old(mostly_new ? "OLD lacks most of NEW's GPUs"
                                               : "OLD lacks a GPU that its run was to measure"));
    } else if (gpu.pairing == Pairing::missing && in_new.contains(host) &&
               has_lost_gpus(*in_new[host], gpu.record().visible_gpus)) {
      gpu.blockers = {
          {.what = "missing from NEW, where the host has fewer GPUs", .action = Action::drain}};
    }
  }
}

Blocker blocker_of(const CostChange& change, const PooledChange* pooled) {
  const bool slower = pooled != nullptr || change.result == Change::slower;
  const double rise = pooled != nullptr ? pooled->change.value : change.rise();
  const std::string_view why = row_of(attributions, change.attribution).phrase;
  return {slower ? ExitCode::violation : ExitCode::inconclusive,
          change.cost->id,
          slower ? "slower" : "perhaps slower",
          pooled != nullptr ? fmt::format("{} over {} like GPUs", format_change(rise), pooled->gpus)
                            : fmt::format("{} → {}, {}", format_duration(change.before.value),
                                          format_duration(change.after.value), format_change(rise)),
          fmt::format("{} are {}slower{}{}", change.cost->subject(), slower ? "" : "perhaps ",
                      why.empty() ? "" : ": ", why),
          slower ? Action::drain : Action::rerun,
          rise};
}

std::vector<Blocker> blockers_of(const GpuComparison& gpu, const Policy& policy) {
  if (gpu.pairing == Pairing::missing) {
    return {{.what = "missing from NEW", .detail = "it has no record with this UUID"}};
  }
  std::vector<Blocker> all =
      gpu.pairing == Pairing::compared ? std::vector<Blocker>{} : own_blockers(gpu);
  if (const auto injected = std::ranges::find_if(gpu.after, is_injected);
      injected != gpu.after.end()) {
    all.push_back({.what = "NEW was made under an injected fault",
                   .detail = (*injected)->judged->record.fault});
  }
  if (gpu.pairing != Pairing::compared) {
    return all;
  }
  // A variable that fails checks also keeps others from running, and raises costs.
  const Remedy of_side_effects =
      std::ranges::any_of(gpu.verdicts,
                          [](const VerdictChange& change) {
                            return change.code != ExitCode::pass &&
                                   change.cause().kind == CauseKind::variable_set;
                          })
          ? Remedy::unset_variable
          : Remedy::none;
  for (const VerdictChange& change : gpu.verdicts) {
    if (change.code != ExitCode::pass) {
      Blocker& blocker = all.emplace_back(blocker_of(change));
      blocker.remedy = change.cause().kind == CauseKind::absent ? of_side_effects : blocker.remedy;
    }
  }
  for (const CostChange& change : gpu.cost_changes) {
    if (change.result <= Change::unclear && !change.excused) {
      all.emplace_back(blocker_of(change)).remedy = of_side_effects;
    }
  }
  add_gaps(gpu, policy, all);
  return all;
}

}  // namespace gputime::comparing
