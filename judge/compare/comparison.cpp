#include "judge/compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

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
  // Partitions of a card may differ only in their SM count. The same UUID is always compared, even
  // if the GPU has lost SMs or the driver has renamed it.
  const bool same_model = (!from.uuid.empty() && from.uuid == to.uuid) ||
                          (from.name == to.name && from.multiprocessors == to.multiprocessors);
  return same_model ? Pairing::compared : Pairing::side_by_side;
}

std::vector<const Record*> records_of(const Runs& runs) {
  std::vector<const Record*> records(runs.size());
  std::ranges::transform(runs, records.begin(),
                         [](const ComparedRun* run) { return &run->judged->record; });
  return records;
}

GpuComparison compare_gpu(Runs before, Runs after) {
  for (Runs* runs : {&before, &after}) {
    std::ranges::sort(*runs, {}, [](const ComparedRun* run) {
      return std::pair{std::string_view{run->judged->record.started}, run};
    });
  }
  const Pairing pairing = pairing_of(before, after);
  GpuComparison gpu{.before = std::move(before), .after = std::move(after), .pairing = pairing};
  if (pairing == Pairing::compared || pairing == Pairing::side_by_side) {
    gpu.setup = setup_changes(records_of(gpu.before), records_of(gpu.after));
    gpu.cost_changes = cost_changes_between(gpu.before, gpu.after);
    compare_verdicts(gpu);
  }
  for (const Blocker& blocker : gpu.blockers()) {
    gpu.code = worse(gpu.code, blocker.code);
  }
  return gpu;
}

Blocker blocker_of(const VerdictChange& change) {
  const std::string_view from = verdict_name(change.before);
  const std::string_view to = verdict_name(change.after);
  const Cause cause = change.after == nullptr ? Cause{CauseKind::not_selected, "NEW did not run it"}
                                              : *change.after->cause;
  return {change.code, change.id,
          from == to ? fmt::format("{} on both sides", to) : fmt::format("{} → {}", from, to),
          cause.text, cause.summary};
}

Blocker blocker_of(const CostChange& cost_change) {
  const bool slower = cost_change.result == Change::slower;
  return {slower ? ExitCode::violation : ExitCode::inconclusive,
          cost_change.cost->id,
          slower ? "slower" : "perhaps slower",
          fmt::format("{} → {}", format_duration(cost_change.before.value),
                      format_duration(cost_change.after.value)),
          "",
          true};
}

std::vector<Blocker> blockers_between(const GpuComparison& gpu) {
  std::vector<Blocker> all;
  for (const VerdictChange& change : gpu.verdicts) {
    if (change.code != ExitCode::pass) {
      all.push_back(blocker_of(change));
    }
  }
  for (const CostChange& cost_change : gpu.cost_changes) {
    if (cost_change.result == Change::slower || cost_change.result == Change::unclear) {
      all.push_back(blocker_of(cost_change));
    }
  }
  for (const auto& [side, runs] : {std::pair{"OLD", &gpu.before}, {"NEW", &gpu.after}}) {
    if (const ComparedRun* run = quietest(*runs).back(); !run->judged->disturbances.empty()) {
      const Cause& cause = run->judged->disturbances.front();
      all.push_back({ExitCode::inconclusive, "", fmt::format("{} was disturbed", side), cause.text,
                     cause.summary, false, runs == &gpu.before});
    }
    const auto has_result = [](const ComparedRun* run) {
      return std::ranges::any_of(run->judged->results, [](const CheckResult& result) {
        return result.verdict != Verdict::error && result.verdict != Verdict::unsupported;
      });
    };
    if (std::ranges::none_of(*runs, has_result)) {
      all.push_back({ExitCode::unfinished, "", fmt::format("{} measured nothing", side), "", "",
                     false, runs == &gpu.before});
    }
  }
  // NEW's errors already show in its verdicts. An error in OLD can leave a cost without a baseline,
  // which could hide a slowdown.
  const auto had_error = [](const ComparedRun* run) {
    return std::ranges::count(run->judged->results, Verdict::error, &CheckResult::verdict) > 0;
  };
  if (const std::size_t lacking = gpu.costs_only_in_new();
      lacking > 0 && std::ranges::any_of(gpu.before, had_error)) {
    all.push_back({ExitCode::unfinished, "", "an error in OLD left some costs unmeasured",
                   fmt::format("{} could not be compared", lacking), "", false, true});
  }
  return all;
}

}  // namespace

std::string_view verdict_name(const CheckResult* result) {
  return result == nullptr ? "missing" : name(result->verdict);
}

std::string_view name(Pairing pairing) { return row_of(pairings, pairing).name; }

const Record& GpuComparison::record() const {
  return (after.empty() ? before : after).back()->judged->record;
}

std::size_t GpuComparison::costs_only_in_new() const {
  std::size_t measured = 0;
  for (std::size_t cost = 0; cost < costs().size(); ++cost) {
    const auto has_it = [&](const ComparedRun* run) { return !run->readings[cost].rounds.empty(); };
    measured += std::ranges::any_of(after, has_it) ? 1 : 0;
  }
  return pairing == Pairing::compared ? measured - cost_changes.size() : 0;
}

std::vector<Blocker> GpuComparison::blockers() const {
  if (pairing == Pairing::compared) {
    return blockers_between(*this);
  }
  if (pairing == Pairing::missing) {
    return {{ExitCode::unfinished, "", "missing from NEW", "it has no record with this UUID"}};
  }
  // A GPU with no OLD record is judged by its own checks.
  ExitCode own = ExitCode::pass;
  for (const ComparedRun* run : after) {
    own = worse(own, run->judged->code);
  }
  if (pairing == Pairing::added && own != ExitCode::pass) {
    return {{own, "", "only in NEW, and does not pass", "`gputime report` says why"}};
  }
  return {};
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

Hosts Comparison::hosts_to_hold() const {
  Hosts held;
  for (const GpuComparison& gpu : gpus) {
    if (!std::ranges::all_of(gpu.blockers(), &Blocker::of_old_alone)) {
      held.insert(short_name(gpu.record().host.name));
    }
  }
  for (const HostFinding& shortfall : after.fleet.shortfalls) {
    std::ranges::transform(shortfall.hosts, std::inserter(held, held.end()), short_name);
  }
  return held;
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
    if (const std::size_t lacking = gpu.costs_only_in_new(); lacking > 0) {
      note_finding(all, FindingKind::warning, counted(lacking, "cost") + " measured only in NEW",
                   gpu.record().host.name);
    }
  }
  return all;
}

Comparison compare(RunSet before, RunSet after, Match match) {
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
    comparison.gpus.push_back(compare_gpu(std::move(sides.first), std::move(sides.second)));
  }
  std::ranges::sort(comparison.gpus, {}, [](const GpuComparison& gpu) {
    return std::tie(gpu.record().host.name, gpu.record().gpu.index, gpu.record().gpu.uuid);
  });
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
