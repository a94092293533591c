#include <unordered_map>

#include "trace/analysis/tables.hpp"

namespace gputime::trace {

MemoryUse memory_use(const Process& process) {
  std::map<std::uint32_t, MemoryPeaks> now;
  MemoryUse use;
  std::unordered_map<std::uint64_t, const MemoryEvent*> live;
  std::unordered_map<std::uint32_t, std::vector<const MemoryEvent*>> of_context;
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint64_t> pools;
  const auto release = [&](std::uint64_t address) {
    if (const auto gone = live.extract(address)) {
      const MemoryEvent& allocation = *gone.mapped();
      now[allocation.device].allocated -= allocation.bytes;
      now[allocation.device].pool_used -= allocation.pooled ? allocation.bytes : 0;
    }
  };
  const auto release_context = [&](std::uint32_t context) {
    for (const MemoryEvent* allocation : std::exchange(of_context[context], {})) {
      // What is from a pool outlives its context.
      if (const auto found = live.find(allocation->address);
          !allocation->pooled && found != live.end() && found->second == allocation) {
        release(allocation->address);
      }
    }
  };
  for (const MemoryEvent& event : process.memory) {
    MemoryPeaks& used = now[event.device];
    switch (event.kind) {
      case MemoryEvent::Operation::allocate:
        // If the address is still in use, the release of its last allocation was not recorded.
        release(event.address);
        live[event.address] = of_context[event.context].emplace_back(&event);
        used.allocated += event.bytes;
        used.pool_used += event.pooled ? event.bytes : 0;
        break;
      case MemoryEvent::Operation::pool_size:
        if (event.bytes < pools[{event.device, event.address}]) {
          use.pool_shrinks.push_back(event.time);
        }
        used.pool_reserved +=
            event.bytes - std::exchange(pools[{event.device, event.address}], event.bytes);
        break;
      case MemoryEvent::Operation::release:
        release(event.address);
        continue;
      case MemoryEvent::Operation::context_gone:
        release_context(event.context);
        continue;
    }
    MemoryPeaks& peak = use.peaks[event.device];
    peak = {std::max(peak.allocated, used.allocated), std::max(peak.pool_used, used.pool_used),
            std::max(peak.pool_reserved, used.pool_reserved)};
  }
  return use;
}

}  // namespace gputime::trace
