#pragma once

#include <filesystem>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// Takes a trace, which may be cut short, or a profile from PyTorch. For any other flaw, throws an
/// InputError that says where it is.
[[nodiscard]] Trace parse_trace(std::string_view text);
/// The same for a file, which gzip may have packed. An InputError also names the file.
[[nodiscard]] Trace load_trace(const std::filesystem::path& path);

// Arguments hold tokens and passwords, so by default a trace and its reports name only the program
// and its script. "..." stands for all that is left out.

/// The `command` line of a new trace. The script is the first argument that is an existing file
/// with a script's suffix, so call this before the program runs.
[[nodiscard]] std::string command_line(const std::vector<std::string>& words, bool whole);

/// What a report shows of a `command` line, which in an older trace is always whole. The trace may
/// be from another machine, so here a script must follow the program directly.
[[nodiscard]] std::string without_arguments(const std::string& line);

}  // namespace gputime::trace
