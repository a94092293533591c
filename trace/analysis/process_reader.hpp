#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "trace/analysis/fields.hpp"
#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// Builds a process from its lines. Throws InputError.
class ProcessReader {
 public:
  /// From the rest of the `process` line.
  explicit ProcessReader(LineFields fields);

  void take(std::string_view kind, LineFields fields);
  [[nodiscard]] Process finish() &&;

 private:
  void take_record(std::string_view kind, LineFields& fields);
  void take_state(std::string_view kind, LineFields& fields);
  void take_name(LineFields& fields);
  void take_call(LineFields& fields);
  void take_work(LineFields& fields, bool is_kernel);
  void take_overhead(LineFields& fields);
  void take_context(LineFields& fields, bool created);
  void take_memory(LineFields& fields, MemoryEvent::Kind kind);
  void take_resume_or_pause(TraceTime moment, bool resumes);
  void close_ranges();

  [[nodiscard]] NameId intern(std::string_view text);
  [[nodiscard]] std::size_t defined_name(LineFields& fields) const;
  /// Counts the interval as invalid if it is.
  [[nodiscard]] bool accept(TimeInterval interval);

  Process process_;
  std::map<std::string, NameId, std::less<>> interned_;
  /// By the file's numbers: as written, and as the name of a function once it is used as one.
  std::vector<NameId> names_;
  std::unordered_map<std::size_t, NameId> functions_;
  std::vector<std::uint32_t> invalid_work_;
  /// A range's two lines may come in either order.
  std::vector<std::pair<std::uint32_t, Range>> opened_;
  std::unordered_map<std::uint32_t, TraceTime> closed_;
  TraceTime last_moment_{};
};

}  // namespace gputime::trace
