#include "trace/analysis/tables.hpp"

#include <boost/accumulators/framework/accumulator_set.hpp>
#include <boost/accumulators/framework/features.hpp>
#include <boost/accumulators/statistics/count.hpp>
#include <boost/accumulators/statistics/max.hpp>
#include <boost/accumulators/statistics/min.hpp>
#include <boost/accumulators/statistics/sum.hpp>

#include <functional>
#include <map>
#include <unordered_map>
#include <utility>

#include "trace/analysis/api_functions.hpp"
#include "trace/analysis/order.hpp"

namespace gputime::trace {
namespace {

namespace accumulators = boost::accumulators;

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
      if (is_error(call.result)) {
        ++failures_[{call.name, call.result}];
      }
    }
  }

  void add(std::span<const GpuWork> all) {
    for (const GpuWork& work : all) {
      auto& [durations, longest, shape_varies] = rows_[work.name];
      const double length = work.time.length().count();
      durations(length);
      shape_varies = shape_varies || (longest != nullptr && longest->shape != work.shape);
      longest = length == accumulators::max(durations) ? &work : longest;
      if (!work.is_kernel) {
        CopyRow& row = copies_[{work.name, work.host_memory}];
        row = {work.name, work.host_memory, row.count + 1,
               row.bytes + static_cast<double>(work.bytes), row.total + work.time.length()};
      }
    }
  }

  [[nodiscard]] std::vector<CopyRow> copies() const {
    return most_time_first(copies_, &CopyRow::total);
  }

  [[nodiscard]] std::vector<FailureRow> failures() const {
    std::vector<FailureRow> all;
    all.reserve(failures_.size());
    for (const auto& [key, count] : failures_) {
      all.push_back({key.first, key.second, count});
    }
    std::ranges::stable_sort(all, std::greater{}, &FailureRow::count);
    return all;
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
  std::map<std::pair<NameId, CopyMemory>, CopyRow> copies_;
  std::map<std::pair<NameId, std::uint16_t>, std::uint64_t> failures_;
};

}  // namespace

DurationStatistics statistics_of(std::span<const TraceTime> durations) {
  DurationAccumulator accumulator;
  for (const TraceTime duration : durations) {
    accumulator(duration.count());
  }
  return result_of(accumulator);
}

SummaryTables tables_of(const Process& process, std::span<const std::span<const Call>> runs) {
  TableBuilder calls;
  TableBuilder work;
  for (const std::span<const Call> run : runs) {
    calls.add(run);
    work.add(process.work_of(run));
  }
  return {work.finish(), calls.finish(), work.copies(), calls.failures()};
}

SummaryTables tables_of(const Process& process) {
  TableBuilder calls;
  TableBuilder work;
  calls.add(process.calls);
  work.add(process.work);
  return {work.finish(), calls.finish(), work.copies(), calls.failures()};
}

}  // namespace gputime::trace
