#include "trace/analysis/trace.hpp"

#include <deque>

namespace gputime::trace {
namespace {

constexpr auto thread_and_start = [](const Call& call) {
  return std::pair{call.thread, call.time.start};
};

/// Ranges need not nest, so one that has ended is dropped once it is at either end.
OpenRanges::Stack stack_at(TraceTime now, std::deque<OpenRanges::Stack>& open) {
  while (!open.empty() && open.back().until <= now) {
    open.pop_back();
  }
  while (!open.empty() && open.front().until <= now) {
    open.pop_front();
  }
  const OpenRanges::Stack inner = open.empty() ? OpenRanges::Stack{} : open.back();
  const OpenRanges::Stack outer = open.empty() ? inner : open.front();
  return {std::min(inner.until, outer.until), inner.innermost, outer.outermost, inner.annotation};
}

}  // namespace

void Process::link(std::span<const std::uint32_t> invalid_work) {
  order(calls,
        [](const Call& call) { return std::tuple{call.thread, call.time.start, -call.time.end}; });
  // The correlation id of each call, nested or not, and the index of the outermost call around it.
  using CallOfId = std::pair<std::uint32_t, std::uint32_t>;
  std::vector<CallOfId> ids;
  ids.reserve(calls.size());
  std::uint32_t kept = 0;
  for (const Call& call : calls) {
    if (kept == 0 || calls[kept - 1].thread != call.thread ||
        call.time.start >= calls[kept - 1].time.end) {
      calls[kept++] = call;
    }
    ids.emplace_back(call.correlation, kept - 1);
  }
  calls.resize(kept);
  order(ids, &CallOfId::first);
  // CUPTI gives the correlation id 0 to work that it cannot match with a call.
  const auto call_with = [&](std::uint32_t id) {
    const auto found = std::ranges::lower_bound(ids, id, {}, &CallOfId::first);
    return id != 0 && found != ids.end() && found->first == id ? found->second : GpuWork::no_call;
  };

  for (const std::uint32_t id : invalid_work) {
    if (const std::uint32_t call = call_with(id); call != GpuWork::no_call) {
      calls[call].has_invalid_work = true;
    }
  }
  for (GpuWork& each : work) {
    each.call = call_with(each.correlation);
    each.predates_calls = each.correlation != 0 && !ids.empty() && each.correlation < ids[0].first;
  }
  order(work, [](const GpuWork& each) { return std::pair{each.call, each.time.start}; });
  std::uint32_t next = 0;
  for (Call& call : calls) {
    call.first_work = next;
    while (next < work.size() && work[next].call == index_of(call)) {
      ++next;
    }
    call.end_of_work = next;
  }

  // Of two ranges that start together, the outer one comes first.
  for (std::vector<Range>* list : {&ranges, &frames}) {
    order(*list, [](const Range& range) { return std::pair{range.time.start, -range.time.end}; });
  }
  std::ranges::stable_sort(contexts, {}, &ContextEvent::time);
  order(memory, &MemoryEvent::time);
}

std::span<const Call> Process::calls_within(std::uint32_t thread, TimeInterval interval) const {
  const auto begin =
      std::ranges::lower_bound(calls, std::pair{thread, interval.start}, {}, thread_and_start);
  // Most ranges hold few calls, so an exponential search from `begin` finds the end with fewer
  // cache misses than a binary search of all calls.
  const std::pair end{thread, interval.end};
  std::ptrdiff_t reach = 16;
  while (reach < calls.end() - begin && thread_and_start(begin[reach]) < end) {
    reach *= 2;
  }
  return {begin, std::ranges::lower_bound(begin, begin + std::min(reach, calls.end() - begin), end,
                                          {}, thread_and_start)};
}

const Call* Process::call_at(std::uint32_t thread, TraceTime moment) const {
  const auto after =
      std::ranges::upper_bound(calls, std::pair{thread, moment}, {}, thread_and_start);
  if (after == calls.begin()) {
    return nullptr;
  }
  const Call& call = *std::prev(after);
  return call.thread == thread && moment <= call.time.end ? &call : nullptr;
}

const Call* Process::previous(const Call& call) const {
  return &call != calls.data() && std::prev(&call)->thread == call.thread ? std::prev(&call)
                                                                          : nullptr;
}

std::size_t Process::window_at(TraceTime moment) const {
  const auto after = std::ranges::upper_bound(windows, moment, {}, &TimeInterval::start);
  return after == windows.begin() ? 0 : after - windows.begin() - 1;
}

std::vector<std::uint32_t> Process::threads() const {
  auto all = mapped(calls, &Call::thread);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

std::vector<TimeInterval> Process::used_periods() const {
  std::vector<TimeInterval> periods(std::max<std::size_t>(windows.size(), 1), {forever, -forever});
  const auto extend = [&](const TimeInterval& time) {
    TimeInterval& period = periods[window_at(time.start)];
    period = period.with(time);
  };
  std::ranges::for_each(calls, extend, &Call::time);
  std::ranges::for_each(work, extend, &GpuWork::time);
  return periods;
}

std::vector<TimeInterval> merged(std::vector<TimeInterval> intervals) {
  std::erase_if(intervals, [](const TimeInterval& each) { return each.end < each.start; });
  order(intervals, &TimeInterval::start);
  std::size_t kept = 0;
  for (const TimeInterval& each : intervals) {
    if (kept > 0 && each.start <= intervals[kept - 1].end) {
      intervals[kept - 1].end = std::max(intervals[kept - 1].end, each.end);
    } else {
      intervals[kept++] = each;
    }
  }
  intervals.resize(kept);
  return intervals;
}

TraceTime covered(std::vector<TimeInterval> intervals) {
  return total_of(merged(std::move(intervals)), &TimeInterval::length);
}

OpenRanges::OpenRanges(const std::vector<Range>& ranges, std::uint32_t main_thread)
    : main_thread_(main_thread) {
  // Each thread's open ranges, the innermost last.
  std::map<std::uint32_t, std::deque<Stack>> open_on;
  const auto add_stacks_until = [&](TraceTime moment, std::uint32_t thread) {
    std::vector<Stack>& stacks = stacks_[thread];
    for (TraceTime now = stacks.empty() ? -forever : stacks.back().until; now < moment;) {
      Stack& stack = stacks.emplace_back(stack_at(now, open_on[thread]));
      now = stack.until = std::min(stack.until, moment);
    }
  };
  for (const Range& range : ranges) {
    add_stacks_until(range.time.start, range.thread);
    const Range* const around = stack_at(range.time.start, open_on[range.thread]).annotation;
    open_on[range.thread].push_back(
        {range.time.end, &range, &range, range.is_operator ? around : &range});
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
