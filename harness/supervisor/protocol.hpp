#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "harness/machine/inventory.hpp"
#include "record/record.hpp"

/// What a worker tells its supervisor: one line for each message, on its standard output.
namespace gputime::protocol {

/// What the worker is about to do, so that a crash or a hang can be named.
struct Step {
  std::string name;
};

using Message = std::variant<Step, Measurement, Inventory>;

/// Without the line's end.
[[nodiscard]] std::string encode(const Message& message);
/// Nothing for any other output, such as a driver's complaint or a line cut off by a crash.
[[nodiscard]] std::optional<Message> decode(std::string_view line);

}  // namespace gputime::protocol
