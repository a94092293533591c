#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <type_traits>
#include <vector>

/// What C++23 has as `ranges::to`, `views::chunk_by` and `append_range`.
namespace gputime {

/// `function(item)` for each item.
[[nodiscard]] auto mapped(const auto& items, const auto& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(items)))>> results;
  std::ranges::transform(items, std::back_inserter(results), std::cref(function));
  return results;
}

/// Each run of neighbours that have the same key.
template <typename Item>
[[nodiscard]] std::vector<std::vector<Item>> chunks(const std::vector<Item>& items,
                                                    const auto& key) {
  std::vector<std::vector<Item>> runs;
  for (const Item& item : items) {
    const bool starts =
        runs.empty() || std::invoke(key, runs.back().back()) != std::invoke(key, item);
    (starts ? runs.emplace_back() : runs.back()).push_back(item);
  }
  return runs;
}

template <typename Item>
void append(std::vector<Item>& items, std::type_identity_t<std::vector<Item>> more) {
  std::ranges::move(more, std::back_inserter(items));
}

}  // namespace gputime
