#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <type_traits>

namespace gputime {

/// A row of a table that gives an enumeration its names in files and on the command line.
template <typename Enum>
struct Named {
  Enum value;
  std::string_view name;
};

/// The enumerator's name in the source, which GCC and Clang give as "[Value = Enum::name]". Empty
/// for any other value, which they give as a cast.
template <auto Value>
[[nodiscard]] constexpr auto spelling() {
  const std::string_view signature = __PRETTY_FUNCTION__;
  const std::size_t start = signature.find_last_of(":)") + 1;
  return signature.substr(start, signature[start - 1] == ':' ? signature.size() - start - 1 : 0);
}

template <typename Enum, Enum... Found>
[[nodiscard]] constexpr auto enumerate() {
  if constexpr (constexpr auto next = static_cast<Enum>(sizeof...(Found));
                spelling<next>().empty()) {
    return std::array{Named<Enum>{Found, spelling<Found>()}...};
  } else {
    return enumerate<Enum, Found..., next>();
  }
}

/// The table of an enumeration that counts from 0, with the names that its source has. Files hold
/// these names, so to rename such an enumerator is to change a format.
template <typename Enum>
inline constexpr auto enumerators = enumerate<Enum>();

template <typename Enum>
  requires std::is_enum_v<Enum>
[[nodiscard]] constexpr std::string_view name(Enum value) {
  return enumerators<Enum>.at(static_cast<std::size_t>(value)).name;
}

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
