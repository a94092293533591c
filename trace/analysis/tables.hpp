#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// The calls or the GPU work of one name.
struct Row {
  Name name = 0;
  std::uint64_t count = 0;
  Time total{};
  Time min = forever;
  Time max{};
  /// Its longest run, for GPU work.
  const Work* longest = nullptr;
  bool shape_varies = false;

  [[nodiscard]] Time mean() const { return total / static_cast<double>(count); }
};

/// The greatest total first.
struct Tally {
  std::vector<Row> rows;
  Time total{};
};

struct Tables {
  Tally work;
  Tally calls;
};

[[nodiscard]] Tables tables_of(const Process& process);

/// All the ranges of one label.
struct RangeSummary {
  Name name = 0;
  std::uint64_t count = 0;
  /// Time within two of them, as in a recursion, counts once.
  Time host{};
  /// Of the calls that began within them on their threads, and of what those launched.
  Tables tables;
  /// The part of that work which ran after its range had ended.
  Time late_work{};
  /// What threads without any range launched meanwhile, as PyTorch's do for a backward pass.
  Time helpers_work{};
};

struct RangeSummaries {
  /// The longest first, by host time or GPU time, whichever is more.
  std::vector<RangeSummary> longest;
  std::size_t left_out = 0;
};

/// Only the longest labels are summarised: some programs number theirs, and have millions.
[[nodiscard]] RangeSummaries summarise_ranges(const Process& process);

}  // namespace gputime::trace
