#pragma once

#include <ostream>
#include <string_view>
#include <utility>

#include "core/record_json.hpp"

namespace gputime {

/// Writes a JSON object with one key on each line, and one item of a list on each line. Nothing
/// large is built in memory, and `grep` finds whole items.
class JsonLines {
 public:
  explicit JsonLines(std::ostream& out) : out_(&out) {}

  /// `to_json` gives an item's JSON.
  void list(std::string_view key, const auto& items, const auto& to_json) {
    start(key) << '[';
    for (const char* separator = "\n"; const auto& item : items) {
      *out_ << std::exchange(separator, ",\n") << dump(to_json(item));
    }
    *out_ << "\n]";
  }

  /// Adds the keys of an object.
  void add(const Json& object);

  void finish() { *out_ << "}\n"; }

 private:
  std::ostream& start(std::string_view key);

  std::ostream* out_;
  const char* separator_ = "{\n";
};

}  // namespace gputime
