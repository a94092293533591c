#pragma once

#include <string>

namespace gputime::trace {

/// The text as a JSON string, with its quotes. It is defined in trace_exports.cpp, so that only
/// that file has to compile nlohmann/json.
[[nodiscard]] std::string json_string(const std::string& text);

}  // namespace gputime::trace
