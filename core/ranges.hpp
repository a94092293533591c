#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <type_traits>
#include <vector>

/// What C++23 has as `ranges::to` and `append_range`.
namespace gputime {

/// `function(item)` for each item.
[[nodiscard]] auto mapped(const auto& items, const auto& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(items)))>> results;
  std::ranges::transform(items, std::back_inserter(results), std::cref(function));
  return results;
}

template <typename Item>
void append(std::vector<Item>& items, std::type_identity_t<std::vector<Item>> more) {
  std::ranges::move(more, std::back_inserter(items));
}

}  // namespace gputime
