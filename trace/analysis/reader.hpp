#pragma once

#include <filesystem>
#include <string_view>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// A trace that is cut short opens, and is marked so. Throws InputError that names the line.
[[nodiscard]] Trace parse_trace(std::string_view text);
/// Throws InputError that names the file too.
[[nodiscard]] Trace load_trace(const std::filesystem::path& path);

}  // namespace gputime::trace
