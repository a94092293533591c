#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trace/analysis/profile.hpp"

namespace gputime::trace {

struct Finding {
  std::string_view id;
  /// A note only helps to read the tables. A warning says that they mislead, or that time is lost.
  bool warning = false;
  TraceTime explained{};
  std::string headline;
  std::string evidence;
  std::string remedy;
  /// Null if it is of the whole trace.
  const Process* process = nullptr;
};

struct TraceFindings {
  /// What the trace lacks.
  std::vector<Finding> missing;
  /// Each by the time explained, the most first.
  std::vector<Finding> warnings;
  std::vector<Finding> notes;
};

// These are pure functions of the trace. There is a profile for each of its processes.

[[nodiscard]] std::vector<Finding> find_missing(const Trace& trace,
                                                std::span<const Profile> profiles);
[[nodiscard]] TraceFindings explain(const Trace& trace, std::span<const Profile> profiles);

}  // namespace gputime::trace
