#pragma once

#include <string_view>
#include <vector>

namespace gputime {

/// The whole numbers between the separators. Empty if any part is not a whole number.
[[nodiscard]] std::vector<int> split_numbers(std::string_view text, char separator);

/// False if the version is unknown, so that a missing version excuses nothing.
[[nodiscard]] bool is_older(std::string_view version, std::string_view than);

}  // namespace gputime
