#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "record/named.hpp"

/// What the injected library, the launcher and the reader agree on. docs/formats.md has the lines.
namespace gputime::trace {

inline constexpr std::string_view format_name = "gputime.trace";
inline constexpr int format_version = 1;
/// Enough for about 70 million launches. The analysis needs about three times this much memory.
inline constexpr std::size_t max_trace_bytes = std::size_t{8} << 30U;

/// The folder in which each traced process makes its file.
inline constexpr const char* spool_variable = "GPUTIME_TRACE_SPOOL";
/// Each is 1 or 0.
inline constexpr const char* serial_variable = "GPUTIME_TRACE_SERIAL";
inline constexpr const char* from_start_variable = "GPUTIME_TRACE_FROM_START";

/// Host time that the driver or CUPTI accounts for.
enum class OverheadKind : std::uint8_t { jit, profiler, loading };

/// They nest, so time that several cover belongs to the first.
inline constexpr auto overhead_kinds = std::to_array<Named<OverheadKind>>({
    {OverheadKind::jit, "jit"},
    {OverheadKind::profiler, "profiler"},
    {OverheadKind::loading, "loading"},
});

}  // namespace gputime::trace
