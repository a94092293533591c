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

/// The greatest total first.
struct SummaryTable {
  std::vector<SummaryRow> rows;
  TraceTime total{};
};

struct SummaryTables {
  SummaryTable work;
  SummaryTable calls;
};

[[nodiscard]] SummaryTables tables_of(const Process& process);

/// All the ranges of one label.
struct RangeSummary {
  NameId name = 0;
  std::uint64_t count = 0;
  /// Time within two of them, as in a recursion, counts once.
  TraceTime host{};
  /// Of the calls that began within them on their threads, and of what those launched.
  SummaryTables tables;
  /// The part of that work which ran after its range had ended.
  TraceTime late_work{};
  /// What threads without any range launched meanwhile, as PyTorch's do for a backward pass.
  TraceTime helper_thread_work{};
};

struct RangeSummaries {
  /// The longest first, by host time or GPU time, whichever is more.
  std::vector<RangeSummary> longest;
  std::size_t left_out = 0;
};

/// Only the longest labels are summarised: some programs number theirs, and have millions.
[[nodiscard]] RangeSummaries summarise_ranges(const Process& process);

}  // namespace gputime::trace
