#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "judge/fleet/judged_record.hpp"
#include "judge/hostlist.hpp"
#include "judge/policy/expectations.hpp"

namespace gputime {

enum class FindingKind : std::uint8_t {
  // Shortfalls
  wrong_driver,
  nothing_passed,
  missing_gpus,
  missing_host,
  // Notices
  fault,
  policy_override,
  warning,
  coverage,
};

[[nodiscard]] std::string_view name(FindingKind kind);
[[nodiscard]] std::string fault_notice(std::string_view fault);

/// Something to say about some hosts, beside the verdicts of their checks.
struct HostFinding {
  FindingKind kind;
  std::string message;
  Hosts hosts;

  /// The message with the hosts.
  [[nodiscard]] std::string describe() const;
};

/// Adds the host to the finding with that kind and message, which is made if it is new.
void note_finding(std::vector<HostFinding>& findings, FindingKind kind, const std::string& message,
                  const std::string& host);

enum class Extent : std::uint8_t {
  /// Every expected host and GPU must have a record.
  whole_fleet,
  /// Like `whole_fleet`. Since whole folders were given, every GPU that a run was asked to measure
  /// must also have a record.
  whole_folders,
  /// A single run. Other hosts are not expected, and it may have been limited to one GPU.
  one_run,
};

struct Coverage {
  /// Any of these makes the exit code `unfinished`.
  std::vector<HostFinding> shortfalls;
  std::vector<HostFinding> warnings;
};

[[nodiscard]] Coverage find_coverage(const std::vector<JudgedRecord>& records,
                                     const Expectations& expect, Extent extent);

}  // namespace gputime
