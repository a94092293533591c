#pragma once

#include <filesystem>
#include <string_view>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// Accepts a trace that is cut short, and leaves its `ending` empty. For any other flaw, throws an
/// InputError that names the line.
[[nodiscard]] Trace parse_trace(std::string_view text);
/// Reads and parses a file. An InputError also names the file.
[[nodiscard]] Trace load_trace(const std::filesystem::path& path);

}  // namespace gputime::trace
