#pragma once

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// Answers which ranges a thread had open at any moment.
class OpenRanges {
 public:
  /// The ranges are null if none was open.
  struct Stack {
    /// When a range next opens or closes on the thread.
    TraceTime until = forever;
    const Range* innermost = nullptr;
    const Range* outermost = nullptr;
    /// The innermost that is not an operator.
    const Range* annotation = nullptr;
  };

  OpenRanges(const std::vector<Range>& ranges, std::uint32_t main_thread);

  /// `thread` may be `Range::whole_process`.
  [[nodiscard]] Stack at(std::uint32_t thread, TraceTime moment) const;
  /// What the program was doing: the thread's own stack, or else the main thread's, or else the
  /// process's.
  [[nodiscard]] Stack around(std::uint32_t thread, TraceTime moment) const;

 private:
  std::uint32_t main_thread_;
  /// Each thread's stacks, in the order of time. The last one lasts for ever.
  std::map<std::uint32_t, std::vector<Stack>> stacks_;
};

}  // namespace gputime::trace
