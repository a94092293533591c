#include "trace/analysis/open_ranges.hpp"

#include <deque>

namespace gputime::trace {

OpenRanges::OpenRanges(const Process& process) : main_thread_(process.pid) {
  // Ranges need not nest, so one that has ended is dropped once it is at either end.
  std::map<std::uint32_t, std::deque<const Range*>> open_on;
  const auto add_stacks_until = [&](TraceTime moment, std::uint32_t thread) {
    std::deque<const Range*>& open = open_on[thread];
    std::vector<Stack>& stacks = stacks_[thread];
    for (TraceTime now = stacks.empty() ? -forever : stacks.back().until; now < moment;
         now = stacks.back().until) {
      while (!open.empty() && open.back()->time.end <= now) {
        open.pop_back();
      }
      while (!open.empty() && open.front()->time.end <= now) {
        open.pop_front();
      }
      stacks.push_back(
          open.empty() ? Stack{moment}
                       : Stack{std::min({moment, open.back()->time.end, open.front()->time.end}),
                               open.back(), open.front()});
    }
  };
  for (const Range& range : process.ranges) {
    add_stacks_until(range.time.start, range.thread);
    open_on[range.thread].push_back(&range);
  }
  for (const auto& each : open_on) {
    add_stacks_until(forever, each.first);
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
