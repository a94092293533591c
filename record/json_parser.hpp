#pragma once

#include <cstddef>
#include <string_view>

#include "record/record_json.hpp"

namespace gputime {

// A record is nested 5 deep. Its objects have under 20 keys, and its longest text is an error
// message. A full one has a few thousand values that are not numbers.
inline constexpr std::size_t max_json_depth = 16;
inline constexpr std::size_t max_json_keys = 256;
inline constexpr std::size_t max_json_text_bytes = 65'536;
inline constexpr std::size_t max_json_non_numbers = 500'000;

/// Stops at the first breach of a limit, and at a repeated key, which would hide a value.
/// Throws InputError that names the cause.
[[nodiscard]] Json parse_bounded(std::string_view text);

}  // namespace gputime
