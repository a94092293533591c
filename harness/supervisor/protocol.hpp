#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "core/record.hpp"
#include "harness/machine/inventory.hpp"

/// What a worker tells its supervisor: one line for each message, on its standard output.
namespace gputime::protocol {

/// Gives every worker of a run the record's `workload_bytes`, so that all size their kernels alike.
inline constexpr const char* workload_bytes_variable = "GPUTIME_WORKLOAD_BYTES";

/// For generated programs: their seed, the milliseconds for each session of a soak, and whether one
/// is still to be shrunk.
inline constexpr const char* program_seed_variable = "GPUTIME_PROGRAM_SEED";
inline constexpr const char* soak_variable = "GPUTIME_SOAK_MS";
inline constexpr const char* shrink_variable = "GPUTIME_SHRINK";

/// What the worker is about to do, so that a crash or a hang can be named.
struct Step {
  std::string name;
};

using Message = std::variant<Step, Measurement, Inventory>;

/// Without the line's end.
[[nodiscard]] std::string encode(const Message& message);
/// Writes the line.
void send(const Message& message);
/// Nothing for any other output, such as a driver's complaint or a line cut off by a crash.
[[nodiscard]] std::optional<Message> decode(std::string_view line);

}  // namespace gputime::protocol
