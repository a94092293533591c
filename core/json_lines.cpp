#include "core/json_lines.hpp"

#include <nlohmann/json.hpp>

#include <functional>

namespace gputime {

void JsonLines::add(const Json& object) {
  for (const auto& item : object.items()) {
    if (item.value().is_array() && !item.value().empty() && item.value().front().is_object()) {
      list(item.key(), item.value(), std::identity{});
    } else {
      start(item.key()) << dump(item.value());
    }
  }
}

std::ostream& JsonLines::start(std::string_view key) {
  return *out_ << std::exchange(separator_, ",\n") << '"' << key << "\": ";
}

}  // namespace gputime
