#include "judge/fleet/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "judge/policy/policy_values.hpp"

namespace gputime {
namespace {

using GpuRecords = std::vector<const JudgedRecord*>;

struct HostRecords {
  /// Each GPU's records, oldest first.
  std::map<std::string, GpuRecords> gpus;
  const Record* latest = nullptr;
  int records = 0;
  int visible_gpus = 0;
  /// The largest number of GPUs that one of the host's runs was asked to measure.
  int planned_gpus = 0;
  bool has_superseded = false;
};
using RecordsByHost = std::map<std::string, HostRecords>;

/// A run of the whole node must not pass if CUDA did not show it all of the node's GPUs.
void check_unseen_gpus(const Record& record, Coverage& coverage) {
  const NvmlGpus& nvml = record.nvml_gpus;
  const bool whole_node =
      record.device.empty() && !record.host.variables.contains("CUDA_VISIBLE_DEVICES");
  const auto note = [&](const std::string& message) {
    if (whole_node) {
      note_finding(coverage.shortfalls, FindingKind::missing_gpus, message, record.host.name)
          .of_hardware = nvml.lost > 0;
    } else {
      note_finding(coverage.warnings, FindingKind::coverage, message, record.host.name);
    }
  };
  // A container is often given one instance on purpose, so this alone is only a warning.
  if (whole_node && nvml.partitioned > 0) {
    note_finding(coverage.warnings, FindingKind::coverage,
                 "with MIG, a run measures only one instance", record.host.name);
  }
  if (nvml.lost > 0) {
    note(counted(nvml.lost, "GPU") + " fell off the bus");
  }
  if (whole_node && nvml.reachable > record.visible_gpus) {
    note(fmt::format(
        "CUDA shows {} of {}{}", record.visible_gpus, counted(nvml.reachable, "GPU"),
        nvml.partitioned > 0
            ? ", because of MIG; run once for each, with its UUID in CUDA_VISIBLE_DEVICES"
            : ""));
  }
}

void check_record(const JudgedRecord& judged, const Expectations& expect, Coverage& coverage) {
  const Record& record = judged.record;
  if (!expect.driver.empty() && record.software.driver != expect.driver) {
    note_finding(coverage.shortfalls, FindingKind::wrong_driver,
                 fmt::format("the driver is {}, and the policy expects {}",
                             record.software.driver.empty() ? "unknown" : record.software.driver,
                             expect.driver),
                 record.host.name);
  }
  const auto harmless = [](const CheckResult& result) { return result.code == ExitCode::pass; };
  if (judged.code != ExitCode::pass && std::ranges::all_of(judged.results, harmless)) {
    note_finding(coverage.shortfalls, FindingKind::nothing_passed,
                 "a record has no required check that passed", record.host.name);
  }
}

/// The GPU's records from runs that were to measure all of the host's GPUs.
std::vector<const Record*> of_whole_runs(const GpuRecords& records, const HostRecords& node) {
  std::vector<const Record*> whole;
  for (const JudgedRecord* each : records) {
    if (each->record.device.empty() && each->record.visible_gpus == node.visible_gpus &&
        node.visible_gpus > 1) {
      whole.push_back(&each->record);
    }
  }
  return whole;
}

/// Whether another GPU has a record of one more run, which came after all of this GPU's.
bool missed_a_run(const GpuRecords& records, const HostRecords& node) {
  const Record& own = records.back()->record;
  const std::size_t runs = std::max<std::size_t>(of_whole_runs(records, node).size(), 1);
  return std::ranges::any_of(node.gpus, [&](const auto& gpu) {
    const std::vector<const Record*> other = of_whole_runs(gpu.second, node);
    // A run measures its GPUs in the order of their indices.
    return other.size() > runs && own.started < other.back()->started &&
           (own.gpu.index > other.back()->gpu.index ||
            own.started <= other[other.size() - 2]->started);
  });
}

/// Whether the host was run again later without this GPU: under another driver, or as a whole.
bool was_left_behind(const GpuRecords& records, const HostRecords& node) {
  const Record& own = records.back()->record;
  if (missed_a_run(records, node)) {
    return true;
  }
  if (own.started < node.latest->started && own.software.driver != node.latest->software.driver) {
    return true;
  }
  // Where the earlier records of the other GPUs were removed, only the time shows it.
  const auto start = moment_of(own.started);
  const auto in_later_run = [&](const auto& gpu) {
    const Record& other = gpu.second.back()->record;
    const auto later = moment_of(other.started);
    // One run measures its GPUs one after the other, each within the default time limit.
    return start && later && other.device.empty() && other.visible_gpus > 1 &&
           *later - *start > other.visible_gpus * default_time_limit(Level::full);
  };
  return 2 * std::ranges::count_if(node.gpus, in_later_run) >= std::ssize(node.gpus);
}

/// A GPU counts towards what is expected only by a record that is whole, true, recent and of its
/// latest driver.
void check_standing(const std::string& host, const GpuRecords& records, const Expectations& expect,
                    Coverage& coverage) {
  const JudgedRecord& latest = *records.back();
  const auto stands = [&](const JudgedRecord* each) {
    return !each->partial && !each->too_old && each->record.fault.empty() &&
           each->record.software.driver == latest.record.software.driver;
  };
  if (!expect.any() || std::ranges::any_of(records, stands)) {
    return;
  }
  if (!latest.record.fault.empty()) {
    note_finding(coverage.shortfalls, FindingKind::fault,
                 "a GPU has no record without an injected fault", host);
  } else if (latest.too_old && expect.max_age) {
    note_finding(coverage.shortfalls, FindingKind::stale,
                 fmt::format("a GPU has no record from the last {}", expect.max_age->text), host);
  } else {
    note_finding(coverage.shortfalls, FindingKind::partial, "a GPU has only a partial run", host);
  }
}

/// Returns whether the host's latest run saw fewer GPUs than an earlier one.
bool check_shrinking(const std::string& host, const HostRecords& node, Coverage& coverage) {
  const Record& latest = *node.latest;
  if (!has_lost_gpus(latest, node.visible_gpus)) {
    return false;
  }
  note_finding(coverage.shortfalls, FindingKind::missing_gpus,
               fmt::format("the latest run saw {}, and an earlier one {}",
                           counted(latest.visible_gpus, "GPU"), node.visible_gpus),
               host)
      .of_hardware = true;
  return true;
}

void check_gpus(const std::string& host, const HostRecords& node, const Expectations& expect,
                Extent extent, Coverage& coverage) {
  const bool one_run = extent == Extent::one_run;
  int current = 0;
  for (const auto& [key, records] : node.gpus) {
    if (!one_run && !was_left_behind(records, node)) {
      ++current;
      check_standing(host, records, expect, coverage);
    }
  }
  if (!one_run && check_shrinking(host, node, coverage)) {
    return;
  }
  const int found = one_run ? node.visible_gpus : current;
  const char* const having =
      current < std::ssize(node.gpus) ? " with a record of the latest run" : " with a record";
  const std::string count = counted(found, "GPU") + (one_run ? " visible" : having);
  const int expected = expect.gpus_per_host.value_or(found);
  const std::string against_policy = fmt::format("{}, and the policy expects {}", count, expected);
  if (found < expected) {
    note_finding(coverage.shortfalls, FindingKind::missing_gpus, against_policy, host);
  } else if (extent == Extent::whole_fleet && found < node.planned_gpus) {
    note_finding(coverage.shortfalls, FindingKind::missing_gpus,
                 fmt::format("{}, and the run was to measure {}", count, node.planned_gpus), host);
  } else if (found > expected) {
    note_finding(coverage.warnings, FindingKind::coverage, against_policy, host);
  } else if (found < node.visible_gpus) {
    note_finding(coverage.warnings, FindingKind::coverage,
                 fmt::format("{}, of {} visible", count, node.visible_gpus), host);
  }
  if (node.records > std::ssize(node.gpus)) {
    note_finding(
        coverage.warnings, FindingKind::coverage,
        fmt::format("a GPU has several records, and each check counts by its worst verdict{}",
                    node.has_superseded
                        ? "; a later run passed, so remove the earlier, inconclusive record"
                        : ""),
        host);
  }
}

/// A name without a domain matches the same name in any domain.
bool is_among(const std::string& host, const Hosts& names) {
  const std::string brief = short_name(host);
  const auto longer = names.lower_bound(host + '.');
  return names.contains(host) || names.contains(brief) ||
         (brief == host && longer != names.end() && short_name(*longer) == host);
}

void check_hosts(const RecordsByHost& nodes, const Expectations& expect, Coverage& coverage) {
  const Hosts expected(expect.hosts.begin(), expect.hosts.end());
  Hosts present;
  for (const auto& [host, node] : nodes) {
    present.insert(host);
    if (!expected.empty() && !is_among(host, expected)) {
      note_finding(coverage.warnings, FindingKind::coverage, "the policy does not list the host",
                   host);
    }
  }
  for (const std::string& host : expected) {
    if (!is_among(host, present)) {
      note_finding(coverage.shortfalls, FindingKind::missing_host, "an expected host has no record",
                   host);
    }
  }
}

}  // namespace

std::string_view name(FindingKind kind) {
  constexpr auto names = std::to_array<Named<FindingKind>>({
      {FindingKind::wrong_driver, "wrong_driver"},
      {FindingKind::nothing_passed, "nothing_passed"},
      {FindingKind::missing_gpus, "missing_gpus"},
      {FindingKind::missing_host, "missing_host"},
      {FindingKind::stale, "stale"},
      {FindingKind::partial, "partial"},
      {FindingKind::fault, "fault"},
      {FindingKind::policy_override, "override"},
      {FindingKind::warning, "warning"},
      {FindingKind::coverage, "coverage"},
  });
  return row_of(names, kind).name;
}

std::string fault_notice(std::string_view fault) {
  return fmt::format("made under an injected fault: {}", fault);
}

std::string HostFinding::describe() const { return name_hosts(hosts) + ": " + message; }

HostFinding& note_finding(std::vector<HostFinding>& findings, FindingKind kind,
                          const std::string& message, const std::string& host) {
  const auto known = std::ranges::find_if(findings, [&](const HostFinding& finding) {
    return finding.kind == kind && finding.message == message;
  });
  HostFinding& finding =
      known == findings.end() ? findings.emplace_back(HostFinding{kind, message}) : *known;
  finding.hosts.insert(host);
  return finding;
}

bool has_lost_gpus(const Record& record, int visible_before) {
  const bool was_given_fewer =
      record.host.variables.contains("CUDA_VISIBLE_DEVICES") &&
      (record.visible_gpus == 1 || record.nvml_gpus.reachable >= visible_before);
  return record.visible_gpus < visible_before && !was_given_fewer;
}

bool is_too_old(const Record& record, const Expectations& expect) {
  if (!expect.max_age) {
    return false;
  }
  // A date in the future would never expire. A day allows for a wrong time zone.
  const auto start = moment_of(record.started);
  return !start || expect.max_age->now - *start > expect.max_age->limit ||
         *start - expect.max_age->now > std::chrono::days{1};
}

Coverage find_coverage(const std::vector<JudgedRecord>& records, const Expectations& expect,
                       Extent extent) {
  Coverage coverage;
  RecordsByHost nodes;
  for (const JudgedRecord& judged : records) {
    HostRecords& node = nodes[judged.record.host.name];
    GpuRecords& own = node.gpus[judged.gpu_key()];
    const auto start_of = [](const JudgedRecord* each) {
      return std::string_view{each->record.started};
    };
    own.insert(std::ranges::upper_bound(own, start_of(&judged), {}, start_of), &judged);
    // Among runs of one second, the one that saw fewer GPUs counts as the later.
    if (node.latest == nullptr ||
        std::pair{node.latest->started, -node.latest->visible_gpus} <
            std::pair{judged.record.started, -judged.record.visible_gpus}) {
      node.latest = &judged.record;
    }
    ++node.records;
    node.has_superseded = node.has_superseded || judged.superseded;
    node.visible_gpus = std::max(node.visible_gpus, judged.record.visible_gpus);
    if (judged.record.device.empty()) {
      node.planned_gpus = std::max(node.planned_gpus, judged.record.visible_gpus);
    }
    check_record(judged, expect, coverage);
    check_unseen_gpus(judged.record, coverage);
  }
  for (const auto& [host, node] : nodes) {
    check_gpus(host, node, expect, extent, coverage);
  }
  if (extent != Extent::one_run) {
    check_hosts(nodes, expect, coverage);
  }
  return coverage;
}

}  // namespace gputime
