#include "core/json_lines.hpp"

#include <nlohmann/json.hpp>

#include <functional>
#include <utility>

namespace gputime {

JsonLines::JsonLines(std::ostream& out, const Json& head) : out_(&out) {
  for (const auto& item : head.items()) {
    out << std::exchange(separator_, ",\n") << '"' << item.key() << "\": " << dump(item.value());
  }
}

void JsonLines::add(const Json& object) {
  for (const auto& item : object.items()) {
    if (item.value().is_array()) {
      list(item.key(), item.value(), std::identity{});
    } else {
      *out_ << ",\n\"" << item.key() << "\": " << dump(item.value());
    }
  }
}

void JsonLines::start_list(std::string_view key) {
  *out_ << ",\n\"" << key << "\": [";
  separator_ = "\n";
}

void JsonLines::write_item(const Json& item) {
  *out_ << std::exchange(separator_, ",\n") << dump(item);
}

}  // namespace gputime
