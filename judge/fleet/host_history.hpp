#pragma once

#include <map>
#include <string>
#include <vector>

#include "judge/fleet/judged_record.hpp"
#include "judge/policy/expectations.hpp"

/// Which cards a host has now, and which of its records a later run has overtaken.
namespace gputime {

struct GpuHistory {
  /// Oldest first.
  std::vector<JudgedRecord*> records;
  /// The card that a later run found in this one's place, if any.
  const GpuHistory* replacement = nullptr;
  /// A later run found the card in another host.
  bool has_moved = false;
  /// The host was run again later without this GPU: under another driver, or as a whole.
  bool missed_a_run = false;

  [[nodiscard]] const Record& latest() const { return records.back()->record; }
  [[nodiscard]] bool is_current() const {
    return replacement == nullptr && !has_moved && !missed_a_run;
  }
};

struct HostHistory {
  std::map<std::string, GpuHistory> gpus;
  const Record* latest = nullptr;
  int visible_gpus = 0;
  /// The largest number of GPUs that one of the host's runs was asked to measure.
  int planned_gpus = 0;
};

using HostHistories = std::map<std::string, HostHistory>;

/// Also sets each record's `superseded`.
[[nodiscard]] HostHistories histories_of(std::vector<JudgedRecord>& records,
                                         const Expectations& expect);

}  // namespace gputime
