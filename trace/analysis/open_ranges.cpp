#include "trace/analysis/open_ranges.hpp"

#include <deque>

namespace gputime::trace {

OpenRanges::OpenRanges(const std::vector<Range>& ranges, std::uint32_t main_thread)
    : main_thread_(main_thread) {
  // Ranges need not nest, so one that has ended is dropped once it is at either end. Each is paired
  // with the annotation that was innermost when it opened.
  std::map<std::uint32_t, std::deque<std::pair<const Range*, const Range*>>> open_on;
  const auto add_stacks_until = [&](TraceTime moment, std::uint32_t thread) {
    auto& open = open_on[thread];
    std::vector<Stack>& stacks = stacks_[thread];
    for (TraceTime now = stacks.empty() ? -forever : stacks.back().until; now <= moment;) {
      while (!open.empty() && open.back().first->time.end <= now) {
        open.pop_back();
      }
      while (!open.empty() && open.front().first->time.end <= now) {
        open.pop_front();
      }
      if (now == moment) {
        break;
      }
      const auto [inner, annotation] =
          open.empty() ? std::pair<const Range*, const Range*>{} : open.back();
      const Range* const outer = open.empty() ? nullptr : open.front().first;
      now = open.empty() ? moment : std::min({moment, inner->time.end, outer->time.end});
      stacks.push_back({now, inner, outer, annotation});
    }
    return open.empty() ? nullptr : open.back().second;
  };
  for (const Range& range : ranges) {
    const Range* const around = add_stacks_until(range.time.start, range.thread);
    open_on[range.thread].emplace_back(&range, range.is_operator ? around : &range);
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
  Stack found;
  for (const std::uint32_t each : {thread, main_thread_, Range::whole_process}) {
    if (found.annotation == nullptr) {
      const Stack stack = at(each, moment);
      found = {std::min(found.until, stack.until),
               found.innermost == nullptr ? stack.innermost : found.innermost, stack.outermost,
               stack.annotation};
    }
  }
  return found;
}

}  // namespace gputime::trace
