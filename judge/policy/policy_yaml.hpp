#pragma once

#include <yaml-cpp/yaml.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"

namespace gputime::yaml {

/// An InputError whose text starts with "LINE: ".
class LineError : public InputError {
 public:
  LineError(int line, std::string_view cause);
};

/// A yaml-cpp node, with the key and the line that its error messages name. Every accessor throws
/// LineError if the node has another shape.
struct Element {
  /// Constant, because assigning to a YAML::Node would change the document.
  const YAML::Node node;
  /// The key of this value, or of the list that holds it.
  std::string key;
  int line = node.Mark().line + 1;

  [[noreturn]] void fail(std::string_view cause) const;

  /// Requires a map that has no other keys than these, and none of them twice.
  void allow(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] std::optional<Element> find(std::string_view name) const;
  [[nodiscard]] Element at(std::string_view name) const;
  /// A single value counts as a list of one, and no value as an empty list.
  [[nodiscard]] std::vector<Element> items() const;
  /// The scalar as it was written, so 580.10 is not 580.1. Joined into one line, and never empty.
  [[nodiscard]] std::string text() const;

  /// Returns `parser(text())`, and adds the line and the key to the parser's InputError.
  [[nodiscard]] auto parse(const auto& parser) const {
    const std::string source = text();
    try {
      return parser(source);
    } catch (const InputError& error) {
      fail(error.what());
    }
  }
};

/// Reads the single document in UTF-8 text. Refuses what yaml-cpp would silently ignore: further
/// documents, an unclosed quote, and the text after a control character.
[[nodiscard]] Element parse(std::string text);

}  // namespace gputime::yaml
