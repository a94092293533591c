#pragma once

#include <fmt/format.h>

#include <istream>
#include <unordered_map>

#include "core/errors.hpp"
#include "trace/analysis/api_functions.hpp"

namespace gputime::trace {

/// Throws an InputError with this message unless the condition holds.
template <typename... Values>
void require_that(bool holds, fmt::format_string<Values...> message, Values&&... values) {
  if (!holds) {
    throw InputError(fmt::format(message, std::forward<Values>(values)...));
  }
}

/// What the readers of both formats share.
class ProcessBuilder {
 protected:
  ProcessBuilder() { intern(""); }

  /// Adds the name to the process, unless it has that name already.
  NameId intern(const std::string& text) {
    const auto [known, is_new] = interned_.try_emplace(text, static_cast<NameId>(interned_.size()));
    if (is_new) {
      process.names.push_back(text);
    }
    return known->second;
  }

  /// Returns whether the times are possible. If they are not, counts one invalid record.
  bool accept(TimeInterval time) {
    const bool valid = earliest < time.start && time.start <= time.end && time.end < latest;
    process.invalid += valid ? 0 : 1;
    extent = valid ? extent.with(time) : extent;
    return valid;
  }
  bool accept(TraceTime moment) { return accept({moment, moment}); }

  /// Adds the record to the list if its time is accepted.
  template <typename Record>
  void keep(std::vector<Record>& list, const std::type_identity_t<Record>& record) {
    if (accept(record.time)) {
      list.push_back(record);
    } else if constexpr (std::is_same_v<Record, GpuWork>) {
      invalid_work.push_back(record.correlation);
    }
  }

  /// Sets each range's label. "aten::mm, seq = 4, op_id = 123" is the operator "aten::mm", and
  /// "step 1" to "step 50" have the label "step N".
  void assign_labels();

  /// A valid time can be negative: a call may have begun before tracing did, and the wall clock may
  /// be set back. A missing time stamp is far earlier.
  static constexpr TraceTime earliest = -1h;
  /// Up to this limit, a double represents every nanosecond exactly.
  static constexpr TraceTime latest = std::chrono::days{100};

  Process process;
  /// Holds all accepted times.
  TimeInterval extent{forever, -forever};
  /// The correlation ids of the GPU work that was not accepted.
  std::vector<std::uint32_t> invalid_work;

 private:
  std::unordered_map<std::string, NameId> interned_;
};

/// Reads what PyTorch's profiler exports, without holding the text. Throws InputError.
[[nodiscard]] Trace read_pytorch_profile(std::istream& stream);

}  // namespace gputime::trace
