#include "judge/compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "judge/compare/blockers.hpp"
#include "judge/compare/differences.hpp"

namespace gputime::comparing {
namespace {

constexpr auto pairings = std::to_array<Named<Pairing>>({
    {Pairing::compared, "compared"},
    {Pairing::side_by_side, "side_by_side"},
    {Pairing::missing, "missing"},
    {Pairing::added, "added"},
});

std::string identity_of(const Record& record) {
  return record.gpu.uuid.empty() ? fmt::format("{} {}", record.host.name, record.gpu.index)
                                 : record.gpu.uuid;
}

Pairing pairing_of(const Runs& before, const Runs& after) {
  if (before.empty() || after.empty()) {
    return before.empty() ? Pairing::added : Pairing::missing;
  }
  const Gpu& from = before.back()->judged->record.gpu;
  const Gpu& to = after.back()->judged->record.gpu;
  // The same UUID is always compared, even if the GPU has lost SMs or the driver has renamed it.
  const bool same_model =
      (!from.uuid.empty() && from.uuid == to.uuid) || from.model() == to.model();
  return same_model ? Pairing::compared : Pairing::side_by_side;
}

std::vector<const Record*> records_of(const Runs& runs) {
  std::vector<const Record*> records(runs.size());
  std::ranges::transform(runs, records.begin(),
                         [](const ComparedRun* run) { return &run->judged->record; });
  return records;
}

GpuComparison compare_gpu(Runs before, Runs after, const Policy& policy, std::size_t gpu_count) {
  for (Runs* runs : {&before, &after}) {
    std::ranges::sort(*runs, {}, [](const ComparedRun* run) {
      return std::pair{std::string_view{run->judged->record.started}, run};
    });
  }
  const Pairing pairing = pairing_of(before, after);
  GpuComparison gpu{.before = std::move(before), .after = std::move(after), .pairing = pairing};
  if (pairing == Pairing::compared || pairing == Pairing::side_by_side) {
    UsableRuns usable = usable_runs(gpu);
    gpu.setup = setup_changes(records_of(gpu.before), records_of(gpu.after));
    gpu.cost_changes = cost_changes_between(usable.before, usable.after, policy, gpu_count);
    compare_verdicts(gpu);
    if (pairing == Pairing::compared) {
      gpu.blockers = std::move(usable.blockers);
    }
  }
  const std::vector<Blocker> more = blockers_of(gpu, policy);
  gpu.blockers.insert(gpu.blockers.begin(), more.begin(), more.end());
  return gpu;
}

GpuPool pool_gpus(std::string model, const std::vector<GpuComparison*>& gpus) {
  GpuPool pooled{std::move(model)};
  for (const Cost& cost : costs()) {
    std::vector<const CostChange*> changes;
    std::vector<GpuComparison*> owners;
    for (GpuComparison* gpu : gpus) {
      const CostChange* const change = gpu->change_of(cost);
      if (change != nullptr && change->attribution < Attribution::throttling) {
        changes.push_back(change);
        owners.push_back(gpu);
      }
    }
    if (changes.size() < 2) {
      continue;
    }
    const PooledChange& joint = pooled.changes.emplace_back(pool(changes));
    for (std::size_t index = 0; joint.result == Change::slower && index < changes.size(); ++index) {
      // A GPU that clearly changed less than the others is not to blame.
      if (const CostChange& own = *changes[index];
          own.result != Change::slower && !own.excused && own.rise() >= joint.least_shared) {
        owners[index]->blockers.push_back(blocker_of(own, &joint));
      }
    }
  }
  return pooled;
}

std::vector<GpuPool> pool_like_gpus(std::vector<GpuComparison>& gpus) {
  const auto is_quiet = [](const Runs& runs) {
    return quietest(runs).back()->judged->disturbances.empty();
  };
  std::map<std::string, std::vector<GpuComparison*>> models;
  for (GpuComparison& gpu : gpus) {
    if (gpu.pairing == Pairing::compared && is_quiet(gpu.before) && is_quiet(gpu.after)) {
      models[gpu.record().gpu.model()].push_back(&gpu);
    }
  }
  std::vector<GpuPool> pools;
  for (const auto& [model, like] : models) {
    if (like.size() > 1) {
      pools.push_back(pool_gpus(model, like));
    }
  }
  return pools;
}

bool needs(const Comparison& comparison, const Rule& waiver) {
  const auto rose = [&](const auto& change) {
    return change.result <= Change::unclear && waiver.checks.contains(change.cost->full_id());
  };
  return std::ranges::any_of(comparison.gpus, [&](const GpuComparison& gpu) {
    const auto like =
        std::ranges::find(comparison.pools, gpu.record().gpu.model(), &GpuPool::model);
    return waiver.scope.admits(gpu.record()) &&
           (std::ranges::any_of(gpu.cost_changes, rose) ||
            (like != comparison.pools.end() && std::ranges::any_of(like->changes, rose)));
  });
}

std::vector<HostFinding> cost_notices(const Comparison& comparison, const Policy& policy) {
  std::vector<HostFinding> notices;
  const auto note = [&](FindingKind kind, const Rule& rule, const std::string& sentence) {
    for (const GpuComparison& gpu : comparison.gpus) {
      if (rule.scope.admits(gpu.record())) {
        note_finding(notices, kind, sentence, gpu.record().host.name);
      }
    }
  };
  for (const Tolerance& tolerance : policy.tolerances) {
    if (tolerance.rule.is_of_costs) {
      note(FindingKind::policy_override, tolerance.rule, describe(tolerance, "threshold", ""));
    }
  }
  for (const Waiver& waiver : policy.waivers) {
    if (waiver.rule.is_of_costs && waiver.expires >= policy.today) {
      const bool needed = needs(comparison, waiver.rule);
      note(needed ? FindingKind::policy_override : FindingKind::warning, waiver.rule,
           needed ? describe_use(waiver) : describe_disuse(waiver));
    }
  }
  return notices;
}

}  // namespace

Cause VerdictChange::cause() const {
  return after == nullptr ? Cause{CauseKind::not_selected, "NEW left out checks that OLD has"}
                          : *after->cause;
}

std::string_view verdict_name(const CheckResult* result) {
  return result == nullptr ? "missing" : name(result->verdict);
}

std::string_view name(Pairing pairing) { return row_of(pairings, pairing).name; }

const Record& GpuComparison::record() const {
  return (after.empty() ? before : after).back()->judged->record;
}

const CostChange* GpuComparison::change_of(const Cost& cost) const {
  const auto found = std::ranges::find(cost_changes, &cost, &CostChange::cost);
  return found == cost_changes.end() ? nullptr : &*found;
}

std::vector<BadInput> Comparison::bad_inputs() const {
  std::vector<BadInput> all = before.fleet.bad_inputs;
  all.insert(all.end(), after.fleet.bad_inputs.begin(), after.fleet.bad_inputs.end());
  return all;
}

ExitCode Comparison::exit_code() const {
  if (!bad_inputs().empty()) {
    return ExitCode::bad_input;
  }
  ExitCode code = before.runs.empty() || !after.fleet.shortfalls.empty() ? ExitCode::unfinished
                                                                         : ExitCode::pass;
  for (const GpuComparison& gpu : gpus) {
    code = worse(code, gpu.code);
  }
  return code;
}

bool Comparison::shares_no_gpu() const {
  return !before.runs.empty() && !after.runs.empty() &&
         std::ranges::all_of(gpus, [](const GpuComparison& gpu) {
           return gpu.before.empty() || gpu.after.empty();
         });
}

std::vector<HostGroup> Comparison::host_groups() const {
  Triage hosts;
  for (const GpuComparison& gpu : gpus) {
    const std::string& host = gpu.record().host.name;
    hosts.add(host,
              {.reason = gpu.pairing == Pairing::compared
                             ? ""
                             : "passes its checks, but has a GPU that was compared with nothing"});
    for (const Blocker& each : gpu.blockers) {
      const bool needs_both = each.subject.empty() && !each.cause_summary.empty();
      const std::string& reason = each.subject.empty() ? each.what : each.cause_summary;
      hosts.add(host,
                {each.code, each.action, needs_both ? reason + ": " + each.cause_summary : reason,
                 std::string{each.subject}, each.rise, each.remedy});
    }
  }
  hosts.add(after.fleet.shortfalls);
  return hosts.groups();
}

Hosts Comparison::hosts_to_hold() const {
  const std::vector<HostGroup> groups = host_groups();
  Hosts held = hosts_that_need(Action::drain, groups);
  held.merge(hosts_that_need(Action::rerun, groups));
  return held;
}

std::optional<NotableChange> Comparison::largest_change() const {
  std::vector<NotableChange> all;
  for (const GpuPool& like : pools) {
    for (const PooledChange& each : like.changes) {
      all.push_back({each.cost, each.change.value, each.detectable, each.result});
    }
  }
  for (const GpuComparison& gpu : gpus) {
    for (const CostChange& each : gpu.cost_changes) {
      // Among many GPUs, the largest change that does not count is only the largest noise.
      const bool counts = each.result <= Change::unclear;
      if (gpu.pairing == Pairing::compared && (counts || pools.empty())) {
        all.push_back({each.cost, each.rise(), each.detectable_rise(), each.result});
      }
    }
  }
  const auto largest = std::ranges::min_element(all, {}, [](const NotableChange& each) {
    return std::pair{each.result, -std::abs(each.change)};
  });
  return largest == all.end() ? std::nullopt : std::optional{*largest};
}

std::vector<HostFinding> Comparison::notices() const {
  std::vector<HostFinding> all = after.fleet.notices;
  for (const HostFinding& notice : before.fleet.notices) {
    const bool known = std::ranges::count(all, notice.message, &HostFinding::message) > 0;
    if (!known &&
        (notice.kind == FindingKind::policy_override || notice.kind == FindingKind::fault)) {
      all.push_back({notice.kind, "in OLD, " + notice.message, notice.hosts});
    }
  }
  for (const GpuComparison& gpu : gpus) {
    if (gpu.still_failing > 0) {
      note_finding(all, FindingKind::warning,
                   "required checks fail in OLD and in NEW. That is no regression; `gputime "
                   "report` shows them",
                   gpu.record().host.name);
    }
    if (gpu.pairing == Pairing::compared && is_same_run(*gpu.before.back(), *gpu.after.back())) {
      note_finding(all, FindingKind::warning,
                   "OLD and NEW end with the same run, so no change can show",
                   gpu.record().host.name);
    } else if (gpu.pairing == Pairing::compared &&
               gpu.record().started < gpu.before.front()->judged->record.started) {
      note_finding(all, FindingKind::warning, "NEW was measured before OLD; are they swapped?",
                   gpu.record().host.name);
    }
  }
  all.insert(all.end(), cost_notices.begin(), cost_notices.end());
  return all;
}

Comparison compare(RunSet before, RunSet after, Match match, const Policy& policy) {
  Comparison comparison{std::move(before), std::move(after)};
  std::map<std::string, std::pair<Runs, Runs>> by_gpu;
  const auto sides_of = [&](const ComparedRun& run) -> auto& {
    return by_gpu[match == Match::by_uuid ? identity_of(run.judged->record) : ""];
  };
  for (const ComparedRun& run : comparison.before.runs) {
    sides_of(run).first.push_back(&run);
  }
  for (const ComparedRun& run : comparison.after.runs) {
    sides_of(run).second.push_back(&run);
  }
  for (auto& [identity, sides] : by_gpu) {
    comparison.gpus.push_back(
        compare_gpu(std::move(sides.first), std::move(sides.second), policy, by_gpu.size()));
  }
  std::ranges::sort(comparison.gpus, {}, [](const GpuComparison& gpu) {
    return std::tie(gpu.record().host.name, gpu.record().gpu.index, gpu.record().gpu.uuid);
  });
  block_unchanged_drivers(comparison.gpus);
  block_unpaired(comparison);
  comparison.pools = pool_like_gpus(comparison.gpus);
  for (GpuComparison& gpu : comparison.gpus) {
    for (const Blocker& blocker : gpu.blockers) {
      gpu.code = worse(gpu.code, blocker.code);
    }
  }
  comparison.cost_notices = cost_notices(comparison, policy);
  return comparison;
}

Comparison compare(Judgement before, Judgement after) {
  const auto set_of = [](Judgement judgement) {
    RunSetBuilder builder;
    builder.add(0, "", std::move(judgement));
    return std::move(builder).finish();
  };
  return compare(set_of(std::move(before)), set_of(std::move(after)), Match::as_one_gpu);
}

}  // namespace gputime::comparing
