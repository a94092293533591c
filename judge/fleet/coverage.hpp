#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "judge/fleet/member.hpp"
#include "judge/hostlist.hpp"
#include "judge/policy/expectations.hpp"

namespace gputime {

/// Something to say about some hosts, beside the verdicts of their checks.
struct Finding {
  /// A word for programs, such as `missing_host`.
  std::string_view kind;
  std::string message;
  Hosts hosts;

  /// The message with the hosts.
  [[nodiscard]] std::string describe() const;
};

/// Adds the host to the finding with that kind and message, which is made if it is new.
void note_finding(std::vector<Finding>& findings, std::string_view kind, const std::string& message,
                  const std::string& host);

enum class Extent : std::uint8_t {
  /// Every expected host and GPU must have a record.
  whole_fleet,
  /// The same, and as whole folders were given, so must every GPU that a run set out to measure.
  whole_folders,
  /// One run, which cannot speak for other hosts and may have been asked for one GPU.
  one_run,
};

struct Coverage {
  /// Any of these makes the exit code `unfinished`.
  std::vector<Finding> shortfalls;
  std::vector<Finding> warnings;
};

[[nodiscard]] Coverage find_coverage(const std::vector<Member>& members, const Expectations& expect,
                                     Extent extent);

}  // namespace gputime
