#include "trace/analysis/link.hpp"

#include <tuple>
#include <utility>

#include "trace/analysis/order.hpp"

namespace gputime::trace {
namespace {

/// Maps the correlation id of any call, nested or not, to the outermost call around it.
class CallIndex {
 public:
  /// Sorts `calls`, and removes those that are nested in another.
  explicit CallIndex(std::vector<Call>& calls) {
    order(calls, [](const Call& call) {
      return std::tuple{call.thread, call.time.start, -call.time.end};
    });
    entries_.reserve(calls.size());
    std::uint32_t kept = 0;
    for (const Call& call : calls) {
      const bool nested = kept > 0 && calls[kept - 1].thread == call.thread &&
                          call.time.start < calls[kept - 1].time.end;
      if (!nested) {
        calls[kept++] = call;
      }
      entries_.emplace_back(call.correlation, kept - 1);
    }
    calls.resize(kept);
    order(entries_, &CallOfId::first);
  }

  /// CUPTI gives the correlation id 0 to work that it cannot match with a call.
  [[nodiscard]] std::uint32_t find(std::uint32_t correlation) const {
    const auto found = std::ranges::lower_bound(entries_, correlation, {}, &CallOfId::first);
    return correlation != 0 && found != entries_.end() && found->first == correlation
               ? found->second
               : GpuWork::no_call;
  }

 private:
  /// A correlation id, and the index of its outermost call.
  using CallOfId = std::pair<std::uint32_t, std::uint32_t>;
  std::vector<CallOfId> entries_;
};

}  // namespace

void link(Process& process, std::span<const std::uint32_t> invalid_work) {
  const CallIndex index(process.calls);
  for (const std::uint32_t correlation : invalid_work) {
    if (const std::uint32_t call = index.find(correlation); call != GpuWork::no_call) {
      process.calls[call].has_invalid_work = true;
    }
  }
  for (GpuWork& work : process.work) {
    work.call = index.find(work.correlation);
  }
  order(process.work, [](const GpuWork& work) { return std::pair{work.call, work.time.start}; });
  std::uint32_t next = 0;
  for (std::uint32_t call = 0; call < process.calls.size(); ++call) {
    process.calls[call].first_work = next;
    while (next < process.work.size() && process.work[next].call == call) {
      ++next;
    }
  }

  // Of two ranges that start together, the outer one comes first.
  order(process.ranges,
        [](const Range& range) { return std::pair{range.time.start, -range.time.end}; });
  std::ranges::stable_sort(process.contexts, {}, &ContextEvent::time);
  order(process.memory, &MemoryEvent::time);
}

}  // namespace gputime::trace
