#include "trace/analysis/tables.hpp"

#include <boost/accumulators/framework/accumulator_set.hpp>
#include <boost/accumulators/framework/features.hpp>
#include <boost/accumulators/statistics/count.hpp>
#include <boost/accumulators/statistics/max.hpp>
#include <boost/accumulators/statistics/min.hpp>
#include <boost/accumulators/statistics/sum.hpp>

#include <map>
#include <ranges>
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

struct RunningRow {
  DurationAccumulator durations;
  const GpuWork* longest = nullptr;
  bool shape_varies = false;
};

SummaryTable table_of(const std::unordered_map<NameId, RunningRow>& rows) {
  SummaryTable table;
  for (const auto& [name, row] : rows) {
    table.rows.push_back(
        {accumulators::count(row.durations), TraceTime{accumulators::sum(row.durations)},
         TraceTime{accumulators::min(row.durations)}, TraceTime{accumulators::max(row.durations)},
         name, row.longest, row.shape_varies});
    table.total += table.rows.back().total;
  }
  std::ranges::sort(table.rows, {},
                    [](const SummaryRow& row) { return std::pair{-row.total, row.name}; });
  return table;
}

SummaryTables tabulate(auto&& calls, auto&& all_work) {
  std::unordered_map<NameId, RunningRow> call_rows;
  std::map<std::pair<NameId, std::uint16_t>, FailureRow> failures;
  for (const Call& call : calls) {
    call_rows[call.name].durations(call.time.length().count());
    if (is_error(call.result)) {
      FailureRow& row = failures[{call.name, call.result}];
      row = {call.name, call.result, row.count + 1};
    }
  }
  std::unordered_map<NameId, RunningRow> work_rows;
  std::map<std::pair<NameId, CopyMemory>, CopyRow> copies;
  for (const GpuWork& work : all_work) {
    auto& [durations, longest, shape_varies] = work_rows[work.name];
    const double length = work.time.length().count();
    durations(length);
    shape_varies = shape_varies || (longest != nullptr && longest->shape != work.shape);
    longest = length == accumulators::max(durations) ? &work : longest;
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

}  // namespace gputime::trace
