#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/named.hpp"

/// Constants of the trace file, shared by the injected library, the launcher and the reader.
/// docs/formats.md describes each kind of line.
namespace gputime::trace {

inline constexpr std::string_view format_name = "gputime.trace";
inline constexpr int format_version = 2;
/// Enough for about 70 million launches. The analysis needs about three times this much memory.
inline constexpr std::size_t max_trace_bytes = std::size_t{8} << 30U;

/// The environment variable that names the folder in which each traced process creates its file.
inline constexpr const char* spool_variable = "GPUTIME_TRACE_SPOOL";
/// The environment variables that pass on --serial and --from-start, each as 1 or 0.
inline constexpr const char* serial_variable = "GPUTIME_TRACE_SERIAL";
inline constexpr const char* from_start_variable = "GPUTIME_TRACE_FROM_START";

/// The kind of host memory that a copy reads or writes. The file stores its number.
enum class CopyMemory : std::uint8_t { none_or_unknown, pageable, pinned };

/// What the driver or CUPTI spent host time on. The file stores each overhead as a `cost` line.
/// Overheads can nest. Time that several kinds cover counts only for the kind that is first here.
enum class OverheadKind : std::uint8_t { jit, profiler, loading };

}  // namespace gputime::trace
