#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "record/record.hpp"

/// What a worker tells its supervisor: one line for each message, on its standard output.
namespace gputime::protocol {

/// What the worker is about to do, so that a crash or a hang can be named.
struct Step {
  std::string name;
};

/// What else is using a GPU. Known only through NVML.
struct Usage {
  std::int64_t used_bytes = 0;
  /// Unknown where NVML refuses, as on the parent of MIG instances.
  std::optional<int> processes = 0;
};

struct Device {
  Gpu gpu;
  std::optional<Usage> usage;
};

/// The answer of `gputime-worker probe`.
struct Inventory {
  Software software;
  std::vector<Device> devices;
  /// Whether libcuda could be loaded, working or not.
  bool driver_found = false;
  /// Why there is no device, or no CUPTI.
  std::string cuda_problem;
  std::string cupti_problem;
};

using Message = std::variant<Step, Measurement, Inventory>;

/// Without the line's end.
[[nodiscard]] std::string encode(const Message& message);
/// Nothing for any other output, such as a driver's complaint or a line cut off by a crash.
[[nodiscard]] std::optional<Message> decode(std::string_view line);

}  // namespace gputime::protocol
