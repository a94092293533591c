#pragma once

#include <boost/sort/spinsort/spinsort.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <vector>

/// Sorting, and adding up, any kind of record.
namespace gputime {

/// The sum of `value` over the items.
template <typename Value = std::identity>
[[nodiscard]] auto total_of(const auto& items, const Value& value = {}) {
  std::remove_cvref_t<decltype(std::invoke(value, *items.begin()))> total{};
  for (const auto& item : items) {
    total += std::invoke(value, item);
  }
  return total;
}

inline constexpr auto mapped_value = [](const auto& entry) -> const auto& { return entry.second; };

/// The median, or the upper of the two middle values. Zero if there are none.
template <typename Value>
[[nodiscard]] Value middle_of(std::vector<Value> values) {
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values.empty() ? Value{} : values[values.size() / 2];
}

/// A stable sort that takes almost linear time on long sorted runs, which is how CUPTI delivers
/// records.
void order(auto& records, const auto& key) {
  boost::sort::spinsort(records.begin(), records.end(), [&](const auto& left, const auto& right) {
    return std::invoke(key, left) < std::invoke(key, right);
  });
}

/// The map's values, the one with the largest `amount` first.
template <typename Key, typename Row>
[[nodiscard]] std::vector<Row> largest_first(const std::map<Key, Row>& rows, const auto& amount) {
  const auto values = std::views::values(rows);
  std::vector<Row> all(values.begin(), values.end());
  std::ranges::stable_sort(all, std::greater{}, amount);
  return all;
}

}  // namespace gputime
