#include "trace/analysis/trace.hpp"

#include <utility>

#include "trace/analysis/order.hpp"

namespace gputime::trace {
namespace {

constexpr auto place_of = [](const Call& call) { return std::pair{call.thread, call.time.start}; };

}  // namespace

std::span<const GpuWork> Process::work_of(std::span<const Call> some_calls) const {
  if (some_calls.empty()) {
    return {};
  }
  const auto last = static_cast<std::uint32_t>(&some_calls.back() - calls.data());
  std::size_t end = some_calls.back().first_work;
  while (end < work.size() && work[end].call == last) {
    ++end;
  }
  const std::size_t begin = some_calls.front().first_work;
  return std::span{work}.subspan(begin, end - begin);
}

std::span<const Call> Process::calls_within(std::uint32_t thread, TimeInterval interval) const {
  const auto begin =
      std::ranges::lower_bound(calls, std::pair{thread, interval.start}, {}, place_of);
  // Most ranges hold few calls, so an exponential search from `begin` finds the end with fewer
  // cache misses than a binary search of all calls.
  const std::pair end{thread, interval.end};
  std::ptrdiff_t reach = 16;
  while (reach < calls.end() - begin && place_of(begin[reach]) < end) {
    reach *= 2;
  }
  return {begin, std::ranges::lower_bound(begin, begin + std::min(reach, calls.end() - begin), end,
                                          {}, place_of)};
}

const Call* Process::call_at(std::uint32_t thread, TraceTime moment) const {
  const auto after = std::ranges::upper_bound(calls, std::pair{thread, moment}, {}, place_of);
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

TraceTime covered(std::vector<TimeInterval> intervals) {
  order(intervals, &TimeInterval::start);
  TraceTime total{};
  TraceTime reached = -forever;
  for (const TimeInterval& each : intervals) {
    total += each.overlap({reached, forever});
    reached = std::max(reached, each.end);
  }
  return total;
}

}  // namespace gputime::trace
