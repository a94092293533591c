#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// Records are sorted by `group`, and then by `time`.
struct SortKey {
  TraceTime time{};
  std::uint32_t group = 0;
  /// The record's position before the sort, which `order` fills in.
  std::uint32_t index = 0;

  bool operator<(const SortKey& other) const {
    return std::tie(group, time) < std::tie(other.group, other.time);
  }
};

/// A stable sort that takes almost linear time on long sorted runs, which is how CUPTI delivers
/// records. It sorts keys instead of records because it is slow to compile for each type of record.
void sort_keys(std::vector<SortKey>& keys);

/// Sorts the records stably. `key` returns a `SortKey` or a `TraceTime`.
template <typename Item>
void order(std::vector<Item>& records, const auto& key) {
  const auto key_of = [&](const Item& record) { return SortKey{std::invoke(key, record)}; };
  if (std::ranges::is_sorted(records, std::less{}, key_of)) {
    return;
  }
  std::vector<SortKey> keys(records.size());
  for (std::uint32_t index = 0; index < keys.size(); ++index) {
    keys[index] = key_of(records[index]);
    keys[index].index = index;
  }
  sort_keys(keys);
  std::vector<Item> sorted;
  sorted.reserve(records.size());
  for (const SortKey& each : keys) {
    sorted.push_back(records[each.index]);
  }
  records = std::move(sorted);
}

/// All of the process's GPU work, sorted by `key`.
[[nodiscard]] std::vector<const GpuWork*> work_by(const Process& process, const auto& key) {
  std::vector<const GpuWork*> all;
  all.reserve(process.work.size());
  for (const GpuWork& work : process.work) {
    all.push_back(&work);
  }
  order(all, key);
  return all;
}

[[nodiscard]] inline std::vector<const GpuWork*> work_by_start(const Process& process) {
  return work_by(process, [](const GpuWork* work) { return work->time.start; });
}

/// The map's values, the one with the most time first.
template <typename Key, typename Row>
[[nodiscard]] std::vector<Row> most_time_first(const std::map<Key, Row>& rows,
                                               TraceTime Row::* time = &Row::time) {
  std::vector<Row> all;
  all.reserve(rows.size());
  for (const auto& [key, row] : rows) {
    all.push_back(row);
  }
  std::ranges::stable_sort(all, std::greater{}, time);
  return all;
}

}  // namespace gputime::trace
