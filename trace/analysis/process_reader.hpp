#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "trace/analysis/fields.hpp"
#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// Builds a `Process` from its lines in a trace file. Throws InputError for a bad line.
class ProcessReader {
 public:
  /// `fields` holds the rest of the `process` line.
  ProcessReader(LineFields fields, int version);

  void take(std::string_view kind, LineFields& fields);
  [[nodiscard]] Process finish() &&;

 private:
  void take_state(std::string_view kind, LineFields& fields);
  void take_name(LineFields& fields);
  void take_call(LineFields& fields);
  void take_work(LineFields& fields, bool is_kernel);
  void take_range(LineFields& fields, bool of_process);
  void take_overhead(LineFields& fields);
  void take_context(LineFields& fields, bool created);
  void take_memory(LineFields& fields, MemoryEvent::Operation kind);
  void take_resume_or_pause(TraceTime moment, bool resumes);
  void close_ranges();

  [[nodiscard]] NameId intern(std::string_view text);
  [[nodiscard]] std::size_t defined_name(LineFields& fields) const;
  /// Returns whether the times are possible. If they are not, counts one invalid record.
  [[nodiscard]] bool accept(TimeInterval interval);

  Process process_;
  std::map<std::string, NameId, std::less<>> interned_;
  /// Maps the number of each `name` line to the name as the file has it.
  std::vector<NameId> names_;
  /// Maps the same numbers to function names without CUPTI's suffixes, for those used in calls.
  std::unordered_map<std::size_t, NameId> functions_;
  std::vector<std::uint32_t> invalid_work_;
  /// A range's `open` and `close` lines may come in either order, so they are paired at the end.
  std::vector<std::pair<std::uint32_t, Range>> opened_;
  std::unordered_map<std::uint32_t, TraceTime> closed_;
  TraceTime last_moment_{};
};

}  // namespace gputime::trace
