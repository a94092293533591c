#include "trace/analysis/open_ranges.hpp"

#include <deque>

namespace gputime::trace {
namespace {

/// Follows one thread's ranges as they open and close. They need not nest.
struct StackHistory {
  /// Adds the stacks until that moment.
  void advance(TraceTime moment, std::vector<OpenRanges::Stack>& stacks) {
    for (; now < moment; now = stacks.back().until) {
      while (!open.empty() && open.back()->time.end <= now) {
        open.pop_back();
      }
      while (!open.empty() && open.front()->time.end <= now) {
        open.pop_front();
      }
      stacks.push_back({moment});
      if (!open.empty()) {
        stacks.back() = {std::min({moment, open.back()->time.end, open.front()->time.end}),
                         open.back(), open.front()};
      }
    }
  }

  TraceTime now = -forever;
  std::deque<const Range*> open;
};

}  // namespace

OpenRanges::OpenRanges(const Process& process) : main_thread_(process.pid) {
  std::map<std::uint32_t, StackHistory> histories;
  for (const Range& range : process.ranges) {
    histories[range.thread].advance(range.time.start, stacks_[range.thread]);
    histories[range.thread].open.push_back(&range);
  }
  for (auto& [thread, history] : histories) {
    history.advance(forever, stacks_[thread]);
  }
}

OpenRanges::Stack OpenRanges::at(std::uint32_t thread, TraceTime moment) const {
  const auto found = stacks_.find(thread);
  return found == stacks_.end()
             ? Stack{}
             : *std::ranges::upper_bound(found->second, moment, {}, &Stack::until);
}

OpenRanges::Stack OpenRanges::around(std::uint32_t thread, TraceTime moment) const {
  TraceTime until = forever;
  for (const std::uint32_t each : {thread, main_thread_, Range::whole_process}) {
    const Stack stack = at(each, moment);
    until = std::min(until, stack.until);
    if (stack.innermost != nullptr) {
      return {until, stack.innermost, stack.outermost};
    }
  }
  return {until};
}

}  // namespace gputime::trace
