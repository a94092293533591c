#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

namespace gputime {

/// A row of a table that gives an enumeration its names in files and on the command line.
template <typename Enum>
struct Named {
  Enum value;
  std::string_view name;
};

/// The row of `table` for `value`. Every enumerator has one.
template <typename Table, typename Enum>
[[nodiscard]] constexpr const auto& row_of(const Table& table, Enum value) {
  return *std::ranges::find(table, value, &Table::value_type::value);
}

template <typename Table>
[[nodiscard]] constexpr auto value_named(const Table& table, std::string_view name)
    -> std::optional<decltype(Table::value_type::value)> {
  const auto row = std::ranges::find(table, name, &Table::value_type::name);
  return row == table.end() ? std::nullopt : std::optional{row->value};
}

}  // namespace gputime
