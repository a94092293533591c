#pragma once

#include <filesystem>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// Takes a trace, which may be cut short, or a profile from PyTorch. For any other flaw, throws an
/// InputError that says where it is.
[[nodiscard]] Trace parse_trace(std::string_view text);
/// The same for a file, which gzip may have packed. An InputError also names the file.
[[nodiscard]] Trace load_trace(const std::filesystem::path& path);

}  // namespace gputime::trace
