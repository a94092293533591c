#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trace/analysis/account/account.hpp"

namespace gputime::trace {

/// What `compare` needs of a trace, added up over its processes. It does not refer to the trace, so
/// only one trace at a time has to be in memory.
struct TraceTotals {
  struct Activity {
    std::string short_name;
    TraceTime total{};
    std::uint64_t calls = 0;
  };

  std::string command;
  std::string ending;
  /// Whether some process ran its kernels one at a time.
  bool serial = false;
  /// A sentence for each thing that the trace lacks.
  std::vector<std::string> missing;
  PartTimes account;
  /// Of the first process that has steps.
  std::optional<TraceTime> median_step;
  /// The key is the whole name.
  std::map<std::string, Activity> activities;
};

[[nodiscard]] TraceTotals totals_of(const Trace& trace);

}  // namespace gputime::trace
