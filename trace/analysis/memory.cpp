#include "trace/analysis/memory.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace gputime::trace {
namespace {

class MemoryTracker {
 public:
  void take(const MemoryEvent& event) {
    switch (event.kind) {
      case MemoryEvent::Operation::allocate:
        allocate(event);
        break;
      case MemoryEvent::Operation::release:
        release(event.address);
        break;
      case MemoryEvent::Operation::pool_size:
        now_[event.device].pool_reserved +=
            event.bytes - std::exchange(pools_[{event.device, event.address}], event.bytes);
        note_peaks(event.device);
        break;
      case MemoryEvent::Operation::context_gone:
        release_context(event.context);
        break;
    }
  }

  [[nodiscard]] const std::map<std::uint32_t, MemoryPeaks>& peaks() const { return peaks_; }

 private:
  void allocate(const MemoryEvent& event) {
    // If the address is still in use, the release of its last allocation was not recorded.
    release(event.address);
    live_[event.address] = &event;
    now_[event.device].allocated += event.bytes;
    if (event.pooled) {
      now_[event.device].pool_used += event.bytes;
    } else {
      of_context_[event.context].push_back(&event);
    }
    note_peaks(event.device);
  }

  void release(std::uint64_t address) {
    if (const auto gone = live_.extract(address)) {
      const MemoryEvent& allocation = *gone.mapped();
      now_[allocation.device].allocated -= allocation.bytes;
      now_[allocation.device].pool_used -= allocation.pooled ? allocation.bytes : 0;
    }
  }

  /// Releases the context's allocations, except those from a pool, which outlive a context.
  void release_context(std::uint32_t context) {
    for (const MemoryEvent* allocation : std::exchange(of_context_[context], {})) {
      const auto live = live_.find(allocation->address);
      if (live != live_.end() && live->second == allocation) {
        release(allocation->address);
      }
    }
  }

  void note_peaks(std::uint32_t device) {
    const MemoryPeaks& now = now_[device];
    MemoryPeaks& peak = peaks_[device];
    peak = {std::max(peak.allocated, now.allocated), std::max(peak.pool_used, now.pool_used),
            std::max(peak.pool_reserved, now.pool_reserved)};
  }

  std::unordered_map<std::uint64_t, const MemoryEvent*> live_;
  std::unordered_map<std::uint32_t, std::vector<const MemoryEvent*>> of_context_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint64_t> pools_;
  std::map<std::uint32_t, MemoryPeaks> now_;
  std::map<std::uint32_t, MemoryPeaks> peaks_;
};

}  // namespace

std::map<std::uint32_t, MemoryPeaks> memory_peaks(const Process& process) {
  MemoryTracker tracker;
  for (const MemoryEvent& event : process.memory) {
    tracker.take(event);
  }
  return tracker.peaks();
}

}  // namespace gputime::trace
