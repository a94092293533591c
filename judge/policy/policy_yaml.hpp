#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "record/errors.hpp"

namespace gputime::yaml {

inline constexpr std::size_t max_depth = 16;

/// An InputError whose text starts with "LINE: ".
class LineError : public InputError {
 public:
  LineError(int line, std::string_view cause);
};

/// A YAML value with its line. Scalars stay text, so 580.10 is not 580.1 and `no` is not false.
/// Every accessor throws LineError where the value has another shape.
struct Element {  // NOLINT(misc-no-recursion): copying a tree of at most max_depth.
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  int line = 1;
  /// The key that it stands under; for the items of a list, the list's.
  std::string key;
  std::string value;
  std::vector<Element> children;
  /// The levels from here down, this one included.
  std::size_t height = 1;

  [[noreturn]] void fail(std::string_view cause) const;

  /// Requires a map with no keys but these.
  void allow(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] const Element* find(std::string_view name) const;
  [[nodiscard]] const Element& at(std::string_view name) const;
  /// A lone value counts as a list of one, and no value as an empty list.
  [[nodiscard]] std::span<const Element> items() const;
  /// On one line, and never empty.
  [[nodiscard]] const std::string& text() const;

  /// `parser(text())`, with this line put on its InputError.
  [[nodiscard]] auto parse(const auto& parser) const {
    const std::string& source = text();
    try {
      return parser(source);
    } catch (const InputError& error) {
      fail(error.what());
    }
  }
};

/// Reads the one document in UTF-8 text. Refuses repeated keys and tags, which YAML libraries
/// pass over, and bounds what nesting and aliases can cost.
[[nodiscard]] Element parse(std::string_view text);

}  // namespace gputime::yaml
