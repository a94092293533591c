#include "trace/analysis/helper_threads.hpp"

#include <set>
#include <utility>

#include "trace/analysis/order.hpp"

namespace gputime::trace {
namespace {

/// Handing work to another thread and waiting for it takes at least this long. A thread whose calls
/// are closer together is launching work of its own.
constexpr TraceTime shortest_handover = std::chrono::microseconds{100};
/// Each call is tried against this many threads at most, which keeps the analysis linear.
constexpr std::size_t most_owners = 16;

/// The time between the thread's two calls around that moment. It is empty if the thread was in a
/// call.
TimeInterval silence_around(const Process& process, std::uint32_t thread, TraceTime moment) {
  const auto next = std::ranges::upper_bound(
      process.calls, std::pair{thread, moment}, {},
      [](const Call& call) { return std::pair{call.thread, call.time.start}; });
  TimeInterval silence{-forever, forever};
  if (next != process.calls.end() && next->thread == thread) {
    silence.end = next->time.start;
  }
  if (next != process.calls.begin() && std::prev(next)->thread == thread) {
    silence.start = std::prev(next)->time.end;
  }
  return silence.start <= moment ? silence : TimeInterval{};
}

/// `task` is the helper's call, or the outermost range that the helper has around it. A thread
/// with a longer range is working for itself.
bool waits_for(const Process& process, const Range& range, const TimeInterval& task) {
  const TimeInterval silence = silence_around(process, range.thread, task.start);
  return silence.length() >= shortest_handover && task.end <= std::min(silence.end, range.time.end);
}

}  // namespace

HelperCalls helper_calls_of(const Process& process, const OpenRanges& open) {
  HelperCalls helpers;
  std::map<std::uint32_t, std::set<NameId>> labels_of_thread;
  for (const Range& range : process.ranges) {
    labels_of_thread[range.thread].insert(range.label);
  }
  labels_of_thread.erase(Range::whole_process);
  // The main thread is the likeliest owner, and is never a helper.
  const auto threads = std::views::keys(labels_of_thread);
  std::vector<std::uint32_t> owners(threads.begin(), threads.end());
  std::ranges::stable_partition(owners, [&](std::uint32_t each) { return each == process.pid; });
  owners.resize(std::min(owners.size(), most_owners));
  for (const Call& call : process.calls) {
    if (call.thread == process.pid) {
      continue;
    }
    const Range* const own = open.at(call.thread, call.time.start).outermost;
    const TimeInterval& task = own == nullptr ? call.time : own->time;
    const auto owner = std::ranges::find_if(owners, [&](std::uint32_t each) {
      const Range* const range = open.at(each, task.start).outermost;
      // A thread that opens the same range runs the same code, and is a peer and no helper.
      return range != nullptr && !labels_of_thread[call.thread].contains(range->label) &&
             waits_for(process, *range, task);
    });
    if (owner != owners.end()) {
      helpers[*owner].push_back(&call);
    }
  }
  for (auto& [owner, calls] : helpers) {
    order(calls, [](const Call* call) { return call->time.start; });
  }
  return helpers;
}

}  // namespace gputime::trace
