#include "judge/fleet/triage.hpp"

#include <algorithm>
#include <tuple>

namespace gputime {
namespace {

HostGroup& group_like(const auto& problem, std::vector<HostGroup>& groups) {
  const auto known = std::ranges::find_if(groups, [&](const HostGroup& group) {
    return group.code == problem.code && group.action == problem.action &&
           group.reason == problem.reason && group.remedy == problem.remedy;
  });
  return known == groups.end() ? groups.emplace_back(HostGroup{.code = problem.code,
                                                               .action = problem.action,
                                                               .reason = problem.reason,
                                                               .remedy = problem.remedy})
                               : *known;
}

/// Smaller is graver. A wrong timer is graver than a slow one.
auto gravity(const HostGroup& group) {
  return std::tuple{rank(group.code), group.action, group.largest_rise > 0};
}

}  // namespace

Action action_for(ExitCode code, CauseKind cause) {
  if (code == ExitCode::pass) {
    return Action::none;
  }
  const bool run_was_cut = cause == CauseKind::not_selected || cause == CauseKind::time_limit ||
                           cause == CauseKind::interrupt || cause == CauseKind::bad_samples ||
                           cause == CauseKind::too_little_evidence;
  const bool driver_broke = cause == CauseKind::worker_crash || cause == CauseKind::worker_hang ||
                            cause == CauseKind::measuring_error || cause == CauseKind::lost_records;
  return !run_was_cut && (code == ExitCode::violation || driver_broke) ? Action::drain
                                                                       : Action::rerun;
}

Remedy remedy_for(CauseKind cause) {
  return cause == CauseKind::variable_set ? Remedy::unset_variable : Remedy::none;
}

void Triage::add(const std::string& host, const HostProblem& problem) {
  HostGroup& group = group_like(problem, problems_[host]);
  if (!problem.subject.empty()) {
    group.subjects.insert(problem.subject);
  }
  group.largest_rise = std::max(group.largest_rise, problem.rise);
}

void Triage::add(const std::vector<HostFinding>& shortfalls) {
  for (const HostFinding& shortfall : shortfalls) {
    for (const std::string& host : shortfall.hosts) {
      add(host, {.code = ExitCode::unfinished,
                 .action = shortfall.of_hardware ? Action::drain : Action::rerun,
                 .reason = shortfall.message,
                 .remedy = shortfall.kind == FindingKind::wrong_driver ? Remedy::install_driver
                                                                       : Remedy::none});
    }
  }
}

std::vector<HostGroup> Triage::groups() const {
  std::vector<HostGroup> all;
  for (const auto& [host, problems] : problems_) {
    HostGroup gravest = *std::ranges::min_element(problems, {}, [](const HostGroup& each) {
      return std::tuple{gravity(each), -std::ssize(each.subjects), -each.largest_rise,
                        each.reason.empty()};
    });
    // A remedy is not offered if it would leave a problem that is as grave.
    if (std::ranges::any_of(problems, [&](const HostGroup& each) {
          return each.remedy != gravest.remedy &&
                 (each.code == gravest.code || each.action == Action::drain);
        })) {
      gravest.remedy = Remedy::none;
    }
    HostGroup& group = group_like(gravest, all);
    group.hosts.insert(host);
    group.subjects.insert(gravest.subjects.begin(), gravest.subjects.end());
    group.largest_rise = std::max(group.largest_rise, gravest.largest_rise);
  }
  std::ranges::sort(all, {}, [](const HostGroup& each) {
    return std::tuple{gravity(each), -std::ssize(each.hosts), std::string_view{each.reason}};
  });
  return all;
}

std::vector<HostGroup> triage(const Fleet& fleet) {
  Triage hosts;
  for (const JudgedRecord& judged : fleet.records) {
    hosts.add(judged.record.host.name);
    for (const CheckResult& result : judged.results) {
      if (result.code != ExitCode::pass) {
        hosts.add(judged.record.host.name,
                  {result.code, action_for(result.code, result.cause->kind), result.cause->summary,
                   result.check->id, 0,
                   judged.superseded ? Remedy::remove_record : remedy_for(result.cause->kind)});
      }
    }
  }
  hosts.add(fleet.shortfalls);
  return hosts.groups();
}

Hosts hosts_that_need(Action action, const std::vector<HostGroup>& groups) {
  Hosts hosts;
  for (const HostGroup& group : groups) {
    if (group.action == action) {
      std::ranges::transform(group.hosts, std::inserter(hosts, hosts.end()), short_name);
    }
  }
  return hosts;
}

}  // namespace gputime
