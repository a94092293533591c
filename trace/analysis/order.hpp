#pragma once

#include <boost/sort/spinsort/spinsort.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <ranges>
#include <vector>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// A stable sort that takes almost linear time on long sorted runs, which is how CUPTI delivers
/// records.
void order(auto& records, const auto& key) {
  boost::sort::spinsort(records.begin(), records.end(), [&](const auto& left, const auto& right) {
    return std::invoke(key, left) < std::invoke(key, right);
  });
}

/// All of the process's GPU work, sorted by its start or by its end.
[[nodiscard]] inline std::vector<const GpuWork*> work_by(const Process& process,
                                                         TraceTime TimeInterval::* moment) {
  std::vector<const GpuWork*> all(process.work.size());
  std::iota(all.begin(), all.end(), process.work.data());
  order(all, [&](const GpuWork* work) { return work->time.*moment; });
  return all;
}

/// The map's values, the one with the largest `amount` first.
template <typename Key, typename Row>
[[nodiscard]] std::vector<Row> largest_first(const std::map<Key, Row>& rows, const auto& amount) {
  const auto values = std::views::values(rows);
  std::vector<Row> all(values.begin(), values.end());
  std::ranges::stable_sort(all, std::greater{}, amount);
  return all;
}

}  // namespace gputime::trace
