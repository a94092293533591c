#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

struct DurationStatistics {
  std::uint64_t count = 0;
  TraceTime total{};
  /// The minimum, the maximum and the mean need a count above 0.
  TraceTime min{};
  TraceTime max{};

  [[nodiscard]] TraceTime mean() const { return total / static_cast<double>(count); }
};

[[nodiscard]] DurationStatistics statistics_of(std::span<const TraceTime> durations);

/// All the calls, or all the GPU work, that have one name.
struct SummaryRow : DurationStatistics {
  NameId name = 0;
  /// The longest execution. Null in a row of calls.
  const GpuWork* longest = nullptr;
  bool shape_varies = false;
};

/// The rows are sorted by total time, largest first.
struct SummaryTable {
  std::vector<SummaryRow> rows;
  TraceTime total{};
};

struct SummaryTables {
  SummaryTable work;
  SummaryTable calls;
};

[[nodiscard]] SummaryTables tables_of(const Process& process);

/// The summary of all NVTX ranges that have the same label.
struct RangeSummary {
  NameId name = 0;
  std::uint64_t count = 0;
  /// The ranges' time on the host. Where they overlap on a thread, as in recursion, it counts once.
  TraceTime host{};
  /// The calls that each range's own thread began within the range, and the work that they
  /// launched.
  SummaryTables tables;
  /// The part of that GPU work which ran after its range had ended.
  TraceTime late_work{};
  /// The GPU work that threads without any range launched while these ranges were open. PyTorch's
  /// backward pass runs on such threads.
  TraceTime helper_thread_work{};
};

struct RangeSummaries {
  /// Sorted by the larger of host time and GPU time, longest first.
  std::vector<RangeSummary> longest;
  std::size_t left_out = 0;
};

/// Only the labels with the most time are summarised, because a program that puts a counter in its
/// labels can have millions of them.
[[nodiscard]] RangeSummaries summarise_ranges(const Process& process);

}  // namespace gputime::trace
