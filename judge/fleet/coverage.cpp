#include "judge/fleet/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reports/document/document.hpp"

namespace gputime {
namespace {

struct Node {
  std::set<std::string> gpus;
  int records = 0;
  int visible_gpus = 0;
  /// The most that one of its runs set out to measure.
  int planned_gpus = 0;
};
using Nodes = std::map<std::string, Node>;

void check_record(const Member& member, const Expectations& expect, Coverage& coverage) {
  const Record& record = member.record;
  if (!expect.driver.empty() && record.software.driver != expect.driver) {
    note_finding(coverage.shortfalls, "wrong_driver",
                 fmt::format("the driver is {}, and the policy expects {}",
                             record.software.driver.empty() ? "unknown" : record.software.driver,
                             expect.driver),
                 record.host.name);
  }
  const auto harmless = [](const Result& result) { return result.code == ExitCode::pass; };
  if (member.code != ExitCode::pass && std::ranges::all_of(member.results, harmless)) {
    note_finding(coverage.shortfalls, "nothing_passed",
                 "a record has no required check that passed", record.host.name);
  }
}

void check_gpus(const std::string& host, const Node& node, const Expectations& expect,
                Extent extent, Coverage& coverage) {
  const bool one_run = extent == Extent::one_run;
  const int found = one_run ? node.visible_gpus : static_cast<int>(node.gpus.size());
  const std::string count = counted(found, "GPU") + (one_run ? " visible" : " with a record");
  const int expected = expect.gpus_per_host.value_or(found);
  const std::string against_policy = fmt::format("{}, and the policy expects {}", count, expected);
  if (found < expected) {
    note_finding(coverage.shortfalls, "missing_gpus", against_policy, host);
  } else if (extent == Extent::whole_folders && found < node.planned_gpus) {
    note_finding(coverage.shortfalls, "missing_gpus",
                 fmt::format("{}, and the run was to measure {}", count, node.planned_gpus), host);
  } else if (found > expected) {
    note_finding(coverage.warnings, "coverage", against_policy, host);
  } else if (found < node.visible_gpus) {
    note_finding(coverage.warnings, "coverage",
                 fmt::format("{}, of {} visible", count, node.visible_gpus), host);
  }
  if (node.records > std::ssize(node.gpus)) {
    note_finding(coverage.warnings, "coverage",
                 "a GPU has several records, and the worst of them counts", host);
  }
}

/// A name without a domain matches the same name in any domain.
bool is_among(const std::string& host, const Hosts& names) {
  const std::string brief = short_name(host);
  const auto longer = names.lower_bound(host + '.');
  return names.contains(host) || names.contains(brief) ||
         (brief == host && longer != names.end() && short_name(*longer) == host);
}

void check_hosts(const Nodes& nodes, const Expectations& expect, Coverage& coverage) {
  const Hosts expected(expect.hosts.begin(), expect.hosts.end());
  Hosts present;
  for (const auto& [host, node] : nodes) {
    present.insert(host);
    if (!expected.empty() && !is_among(host, expected)) {
      note_finding(coverage.warnings, "coverage", "the policy does not list the host", host);
    }
  }
  for (const std::string& host : expected) {
    if (!is_among(host, present)) {
      note_finding(coverage.shortfalls, "missing_host", "an expected host has no record", host);
    }
  }
}

}  // namespace

std::string Finding::describe() const { return name_hosts(hosts) + ": " + message; }

void note_finding(std::vector<Finding>& findings, std::string_view kind, const std::string& message,
                  const std::string& host) {
  const auto known = std::ranges::find_if(findings, [&](const Finding& finding) {
    return finding.kind == kind && finding.message == message;
  });
  (known == findings.end() ? findings.emplace_back(Finding{kind, message}) : *known)
      .hosts.insert(host);
}

Coverage find_coverage(const std::vector<Member>& members, const Expectations& expect,
                       Extent extent) {
  Coverage coverage;
  Nodes nodes;
  for (const Member& member : members) {
    Node& node = nodes[member.record.host.name];
    node.gpus.insert(member.gpu_key());
    ++node.records;
    node.visible_gpus = std::max(node.visible_gpus, member.record.visible_gpus);
    if (member.record.device.empty()) {
      node.planned_gpus = std::max(node.planned_gpus, member.record.visible_gpus);
    }
    check_record(member, expect, coverage);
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
