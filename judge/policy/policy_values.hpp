#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/units.hpp"

// The values that a policy writes as text. Each parser throws InputError that shows the right form.
namespace gputime {

/// A whole number from 1.
[[nodiscard]] int parse_count(std::string_view text);

/// "5us", "5 µs", "3%", "1.5x", "20 ppm" or "640", whichever fits the unit.
[[nodiscard]] double parse_quantity(std::string_view text, Unit unit);

/// A cost's threshold: "5%" or "2us".
[[nodiscard]] std::pair<double, Unit> parse_rise(std::string_view text);

/// "90 min", "36h", "7d" or "7 days".
[[nodiscard]] std::chrono::seconds parse_age(std::string_view text);
/// A record's start, such as 2027-01-31T12:00:00Z. Nothing for any other text.
[[nodiscard]] std::optional<std::chrono::sys_seconds> moment_of(const std::string& text);

/// A record's start, a time in UTC without its seconds, or a date, which stands for its last
/// second.
[[nodiscard]] std::chrono::sys_seconds parse_moment(const std::string& text);
[[nodiscard]] std::string format_moment(std::chrono::sys_seconds moment);

/// A GPU's UUID, or at least its first eight digits.
[[nodiscard]] std::string parse_card(std::string_view text);

/// 2027-01-31
[[nodiscard]] std::chrono::year_month_day parse_date(std::string_view text);
[[nodiscard]] std::string format_date(std::chrono::year_month_day date);

/// The numbers in 580.178.04.
[[nodiscard]] std::vector<int> parse_version(std::string_view text);
/// Compares only as many numbers as `min` or `max` has, so 580.65 is within a `max` of 580. An
/// empty `min` or `max` is no limit. Text that is not a version is never within.
[[nodiscard]] bool version_within(std::string_view version, std::string_view min,
                                  std::string_view max);

}  // namespace gputime
