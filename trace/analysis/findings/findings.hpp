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
  /// A warning says that the tables mislead or that the program loses time. Any other finding is a
  /// note, which only helps to read the tables.
  bool warning = false;
  /// How much time the finding explains.
  TraceTime explained{};
  std::string headline;
  std::string evidence;
  std::string remedy;
  /// Null if the finding is about the whole trace.
  const Process* process = nullptr;
};

struct TraceFindings {
  /// What the trace lacks.
  std::vector<Finding> missing;
  /// Both lists are sorted by the time explained, largest first.
  std::vector<Finding> warnings;
  std::vector<Finding> notes;
};

// Both functions depend only on the trace. `profiles` has one profile for each of its processes.

[[nodiscard]] std::vector<Finding> find_missing(const Trace& trace,
                                                std::span<const Profile> profiles);
[[nodiscard]] TraceFindings explain(const Trace& trace, std::span<const Profile> profiles);

}  // namespace gputime::trace
