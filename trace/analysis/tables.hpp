#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// All the calls, or all the GPU work, that have one name.
struct SummaryRow {
  std::uint64_t count = 0;
  TraceTime total{};
  TraceTime min = forever;
  TraceTime max{};
  NameId name = 0;
  /// The longest execution. Null in a row of calls.
  const GpuWork* longest = nullptr;
  bool shape_varies = false;

  [[nodiscard]] TraceTime mean() const { return total / static_cast<double>(count); }
};

/// The rows are sorted by total time, largest first.
struct SummaryTable {
  std::vector<SummaryRow> rows;
  TraceTime total{};
};

/// All the copies that have one direction and one kind of host memory.
struct CopyRow {
  NameId name = 0;
  CopyMemory host_memory = CopyMemory::none_or_unknown;
  std::uint64_t count = 0;
  /// A double, so that the sum cannot overflow.
  double bytes = 0;
  TraceTime total{};

  [[nodiscard]] double bytes_per_second() const {
    return total > TraceTime{} ? bytes / std::chrono::duration<double>{total}.count() : 0;
  }
};

/// All the calls of one function that failed with one error.
struct FailureRow {
  NameId name = 0;
  std::uint16_t result = 0;
  std::uint64_t count = 0;
};

struct SummaryTables {
  SummaryTable work;
  SummaryTable calls;
  /// Includes memsets. Sorted by total time, largest first.
  std::vector<CopyRow> copies;
  /// The most frequent come first.
  std::vector<FailureRow> failures;
};

/// Peak sizes in bytes. The three peaks may occur at different times. None of them includes the
/// memory that a context takes for itself.
struct MemoryPeaks {
  /// All memory that the program had allocated, including that from pools.
  std::uint64_t allocated = 0;
  std::uint64_t pool_used = 0;
  std::uint64_t pool_reserved = 0;
};

struct MemoryUse {
  /// The key is the device number.
  std::map<std::uint32_t, MemoryPeaks> peaks;
  /// When a pool gave memory back to the system, in order.
  std::vector<TraceTime> pool_shrinks;
};

[[nodiscard]] MemoryUse memory_use(const Process& process);

/// The tables of some of the process's calls, and of the GPU work that they launched.
[[nodiscard]] SummaryTables tables_of(const Process& process, std::span<const Call* const> calls);
[[nodiscard]] SummaryTables tables_of(const Process& process);

}  // namespace gputime::trace
