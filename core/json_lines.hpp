#pragma once

#include <ostream>
#include <string_view>

#include "core/record_json.hpp"

namespace gputime {

/// Writes a JSON object with one key on each line, and one item of a list on each line. Nothing
/// large is built in memory, and `grep` finds whole items.
class JsonLines {
 public:
  /// Starts with the keys of the object `head`.
  JsonLines(std::ostream& out, const Json& head);

  /// `to_json` gives an item's JSON.
  void list(std::string_view key, const auto& items, const auto& to_json) {
    start_list(key);
    for (const auto& item : items) {
      write_item(to_json(item));
    }
    *out_ << "\n]";
  }

  /// Adds the keys of an object.
  void add(const Json& object);

  void finish() { *out_ << "}\n"; }

 private:
  void start_list(std::string_view key);
  void write_item(const Json& item);

  std::ostream* out_;
  const char* separator_ = "{\n";
};

}  // namespace gputime
