#include "trace/analysis/tables.hpp"

#include <unordered_map>

#include "trace/analysis/api_functions.hpp"

namespace gputime::trace {
namespace {

using RowsByName = std::unordered_map<NameId, SummaryRow>;

SummaryRow& add_to(RowsByName& rows, NameId name, TraceTime length) {
  SummaryRow& row = rows[name];
  row.name = name;
  ++row.count;
  row.total += length;
  row.min = std::min(row.min, length);
  row.max = std::max(row.max, length);
  return row;
}

SummaryTable table_of(const RowsByName& by_name) {
  auto rows = mapped(by_name, &RowsByName::value_type::second);
  std::ranges::sort(rows, {},
                    [](const SummaryRow& row) { return std::pair{-row.total, row.name}; });
  return {rows, total_of(rows, &SummaryRow::total)};
}

SummaryTables tabulate(auto&& calls, auto&& all_work) {
  RowsByName call_rows;
  std::map<std::pair<NameId, std::uint16_t>, FailureRow> failures;
  for (const Call& call : calls) {
    add_to(call_rows, call.name, call.time.length());
    if (call.result != 0 && call.result != not_ready) {
      FailureRow& row = failures[{call.name, call.result}];
      row = {call.name, call.result, row.count + 1};
    }
  }
  RowsByName work_rows;
  std::map<std::pair<NameId, CopyMemory>, CopyRow> copies;
  for (const GpuWork& work : all_work) {
    SummaryRow& sum = add_to(work_rows, work.name, work.time.length());
    sum.shape_varies =
        sum.shape_varies || (sum.longest != nullptr && sum.longest->shape != work.shape);
    sum.longest = work.time.length() == sum.max ? &work : sum.longest;
    if (!work.is_kernel) {
      CopyRow& row = copies[{work.name, work.host_memory}];
      row = {work.name, work.host_memory, row.count + 1,
             row.bytes + static_cast<double>(work.bytes), row.total + work.time.length()};
    }
  }
  return {table_of(work_rows), table_of(call_rows), largest_first(copies, &CopyRow::total),
          largest_first(failures, &FailureRow::count)};
}

}  // namespace

SummaryTables tables_of(const Process& process, std::span<const Call* const> calls) {
  const auto itself = [](const Call* call) -> const Call& { return *call; };
  const auto work = [&](const Call* call) { return process.work_of(*call); };
  return tabulate(std::views::transform(calls, itself),
                  std::views::join(std::views::transform(calls, work)));
}

SummaryTables tables_of(const Process& process) { return tabulate(process.calls, process.work); }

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
      case MemoryEvent::Operation::pool:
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
