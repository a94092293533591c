#pragma once

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

struct Profile;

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

/// The summary of all NVTX ranges that have the same label.
struct RangeSummary {
  /// The label.
  NameId name = 0;
  std::uint64_t count = 0;
  bool is_operator = false;
  /// The ranges' time on the host. Where they overlap on a thread, as in recursion, it counts once.
  TraceTime host{};
  /// The calls that belong to the ranges, and the work that they launched. The total of the work is
  /// the sum of its durations.
  SummaryTables tables;
  /// The time in which any of that work ran. It is less than the sum where kernels overlap.
  TraceTime gpu_busy{};
  /// The time from the start of each range's first work to the end of its last.
  TraceTime gpu_span{};
  /// The part of the sum which ran after its range had ended.
  TraceTime late_work{};
  /// The part of the sum which helper threads launched. That it belongs here is inferred.
  TraceTime helper_thread_work{};
  /// The launches that were captured into a graph, and so ran nothing at the time.
  std::uint64_t captured_launches = 0;
};

struct RangeSummaries {
  /// Sorted by the larger of host time and GPU time, longest first.
  std::vector<RangeSummary> longest;
  std::size_t left_out = 0;
};

/// Only the labels with the most time are summarised, because a program can have millions of them.
/// The profile's `roles`, `captures` and `open_ranges` must be set.
[[nodiscard]] RangeSummaries summarise_ranges(const Profile& profile);

/// A demangled kernel without its return type and parameters. If that is still long, the namespaces
/// are removed, and then most of the template arguments.
[[nodiscard]] std::string shorten(std::string_view demangled);

/// The name to display for each of `Process::names`. Kernels with the same short name also get
/// the words that tell them apart.
[[nodiscard]] std::vector<std::string> short_names(const Process& process);

}  // namespace gputime::trace
