#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gputime {

enum class Unit : std::uint8_t { nanoseconds, ratio, percent, ppm, count };

/// Three significant digits in the unit that suits the size: "32 ns", "4.81 µs", "1.20 s".
[[nodiscard]] std::string format_duration(double nanoseconds);
[[nodiscard]] std::string format_quantity(double value, Unit unit);

/// A share as a signed percentage: "+2.4%".
[[nodiscard]] std::string format_change(double share);

/// A whole number, as "9,000".
[[nodiscard]] std::string with_commas(double count);
/// "1 GPU", "2 GPUs".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

}  // namespace gputime
