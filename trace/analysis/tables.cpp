#include "trace/analysis/tables.hpp"

#include <boost/accumulators/framework/accumulator_set.hpp>
#include <boost/accumulators/framework/features.hpp>
#include <boost/accumulators/statistics/count.hpp>
#include <boost/accumulators/statistics/max.hpp>
#include <boost/accumulators/statistics/min.hpp>
#include <boost/accumulators/statistics/sum.hpp>

#include <functional>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "trace/analysis/order.hpp"

namespace gputime::trace {
namespace {

namespace accumulators = boost::accumulators;

constexpr std::size_t most_labels = 100;

/// Takes whole nanoseconds. A double sums those exactly up to 104 days, and cannot overflow.
using DurationAccumulator = accumulators::accumulator_set<
    double, accumulators::features<accumulators::tag::count, accumulators::tag::sum,
                                   accumulators::tag::min, accumulators::tag::max>>;

DurationStatistics result_of(const DurationAccumulator& durations) {
  return {.count = accumulators::count(durations),
          .total = TraceTime{accumulators::sum(durations)},
          .min = TraceTime{accumulators::min(durations)},
          .max = TraceTime{accumulators::max(durations)}};
}

class TableBuilder {
 public:
  void add(std::span<const Call> calls) {
    for (const Call& call : calls) {
      rows_[call.name].durations(call.time.length().count());
    }
  }

  void add(std::span<const GpuWork> all) {
    for (const GpuWork& work : all) {
      auto& [durations, longest, shape_varies] = rows_[work.name];
      const double length = work.time.length().count();
      durations(length);
      shape_varies = shape_varies || (longest != nullptr && longest->shape != work.shape);
      longest = length == accumulators::max(durations) ? &work : longest;
    }
  }

  [[nodiscard]] SummaryTable finish() const {
    SummaryTable table;
    for (const auto& [name, row] : rows_) {
      table.rows.push_back({result_of(row.durations), name, row.longest, row.shape_varies});
      table.total += table.rows.back().total;
    }
    std::ranges::sort(table.rows, {},
                      [](const SummaryRow& row) { return std::pair{-row.total, row.name}; });
    return table;
  }

 private:
  struct RunningRow {
    DurationAccumulator durations;
    const GpuWork* longest = nullptr;
    bool shape_varies = false;
  };

  std::unordered_map<NameId, RunningRow> rows_;
};

/// The ranges of one label, merged where they overlap on a thread.
struct LabelRanges {
  std::span<const Range> ranges;
  std::uint64_t count = 0;
  TraceTime host{};
  TraceTime gpu{};
};

/// Sorts and merges `ranges` in place. The result points into that vector.
std::vector<LabelRanges> group_by_label(std::vector<Range>& ranges) {
  std::ranges::sort(ranges, {}, [](const Range& range) {
    return std::tuple{range.name, range.thread, range.time.start};
  });
  std::vector<LabelRanges> labels;
  std::size_t kept = 0;
  for (const Range& range : ranges) {
    if (kept == 0 || ranges[kept - 1].name != range.name) {
      labels.push_back({.ranges = std::span{ranges}.subspan(kept, 0)});
    }
    LabelRanges& label = labels.back();
    ++label.count;
    if (!label.ranges.empty() && label.ranges.back().thread == range.thread &&
        range.time.start < label.ranges.back().time.end) {
      ranges[kept - 1].time.end = std::max(label.ranges.back().time.end, range.time.end);
    } else {
      ranges[kept++] = range;
      label.ranges = {label.ranges.data(), label.ranges.size() + 1};
    }
  }
  return labels;
}

/// Sets each label's host time and GPU time. Prefix sums keep this fast for deeply nested ranges.
void add_durations(const Process& process, std::vector<LabelRanges>& labels) {
  std::vector<TraceTime> work_before{TraceTime{}};
  work_before.reserve(process.calls.size() + 1);
  for (const Call& call : process.calls) {
    TraceTime total = work_before.back();
    for (const GpuWork& work : process.work_of(call)) {
      total += work.time.length();
    }
    work_before.push_back(total);
  }
  for (LabelRanges& label : labels) {
    for (const Range& range : label.ranges) {
      const auto calls = process.calls_within(range.thread, range.time);
      const auto first = static_cast<std::size_t>(calls.data() - process.calls.data());
      label.host += range.time.length();
      label.gpu += work_before[first + calls.size()] - work_before[first];
    }
  }
}

/// The GPU work that threads without any range launched.
class HelperThreadWork {
 public:
  explicit HelperThreadWork(const Process& process) {
    std::unordered_set<std::uint32_t> with_ranges;
    for (const Range& range : process.ranges) {
      with_ranges.insert(range.thread);
    }
    for (const GpuWork& work : process.work) {
      if (work.call != GpuWork::no_call && !with_ranges.contains(process.calls[work.call].thread)) {
        totals_.push_back({process.calls[work.call].time.start, work.time.length()});
      }
    }
    order(totals_, &RunningTotal::launched);
    for (std::size_t index = 1; index < totals_.size(); ++index) {
      totals_[index].total += totals_[index - 1].total;
    }
  }

  [[nodiscard]] TraceTime during(std::span<const Range> ranges) const {
    // Ranges of different threads may overlap. Each range becomes an interval of the running total,
    // so that the union of these intervals counts shared work only once.
    std::vector<TimeInterval> shares;
    for (const Range& range : ranges) {
      shares.push_back({before(range.time.start), before(range.time.end)});
    }
    return covered(std::move(shares));
  }

 private:
  struct RunningTotal {
    TraceTime launched;
    /// The GPU time of this work and of all work that was launched before it.
    TraceTime total;
  };

  [[nodiscard]] TraceTime before(TraceTime moment) const {
    const auto next = std::ranges::lower_bound(totals_, moment, {}, &RunningTotal::launched);
    return next == totals_.begin() ? TraceTime{} : std::prev(next)->total;
  }

  std::vector<RunningTotal> totals_;
};

RangeSummary summarise(const Process& process, const LabelRanges& label) {
  RangeSummary summary{.name = label.ranges.front().name, .count = label.count, .host = label.host};
  TableBuilder calls;
  TableBuilder work;
  for (const Range& range : label.ranges) {
    const auto within = process.calls_within(range.thread, range.time);
    calls.add(within);
    work.add(process.work_of(within));
    for (const GpuWork& each : process.work_of(within)) {
      summary.late_work += each.time.overlap({range.time.end, forever});
    }
  }
  summary.tables = {work.finish(), calls.finish()};
  return summary;
}

}  // namespace

DurationStatistics statistics_of(std::span<const TraceTime> durations) {
  DurationAccumulator accumulator;
  for (const TraceTime duration : durations) {
    accumulator(duration.count());
  }
  return result_of(accumulator);
}

SummaryTables tables_of(const Process& process) {
  TableBuilder calls;
  TableBuilder work;
  calls.add(process.calls);
  work.add(process.work);
  return {work.finish(), calls.finish()};
}

RangeSummaries summarise_ranges(const Process& process) {
  if (process.ranges.empty()) {
    return {};
  }
  std::vector<Range> ranges = process.ranges;
  std::vector<LabelRanges> labels = group_by_label(ranges);
  add_durations(process, labels);
  std::ranges::stable_sort(labels, std::greater{}, [](const LabelRanges& label) {
    return std::max(label.host, label.gpu);
  });
  const HelperThreadWork helpers(process);
  RangeSummaries summaries;
  for (const LabelRanges& label : std::span{labels}.first(std::min(labels.size(), most_labels))) {
    summaries.longest.push_back(summarise(process, label));
    summaries.longest.back().helper_thread_work = helpers.during(label.ranges);
  }
  summaries.left_out = labels.size() - summaries.longest.size();
  return summaries;
}

}  // namespace gputime::trace
