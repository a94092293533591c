#include "judge/policy/policy_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <regex>

#include "core/errors.hpp"
#include "core/version.hpp"

namespace gputime {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view wanted) {
  throw InputError(fmt::format("expected {}, not \"{:.80}\"", wanted, text));
}

std::string_view without_leading_spaces(std::string_view text) {
  for (const std::string_view space : {" ", "\u00a0", "\u202f"}) {
    while (text.starts_with(space)) {
      text.remove_prefix(space.size());
    }
  }
  return text;
}

struct Suffix {
  Unit unit;
  std::string_view text;
  double factor = 1;
};

constexpr auto suffixes = std::to_array<Suffix>({
    {Unit::nanoseconds, "ns"},
    {Unit::nanoseconds, "us", 1e3},
    {Unit::nanoseconds, "\u00b5s", 1e3},  // The micro sign and the Greek letter look the same.
    {Unit::nanoseconds, "\u03bcs", 1e3},
    {Unit::nanoseconds, "ms", 1e6},
    {Unit::nanoseconds, "s", 1e9},
    {Unit::ratio, ""},
    {Unit::ratio, "x"},
    {Unit::ratio, "×"},
    {Unit::percent, "%"},
    {Unit::ppm, "ppm"},
    {Unit::count, ""},
});

std::string_view example_of(Unit unit) {
  switch (unit) {
    case Unit::nanoseconds:
      return "a duration such as 5us (in ns, us, ms or s)";
    case Unit::ratio:
      return "a ratio such as 1.5x";
    case Unit::percent:
      return "a percentage such as 2.5%";
    case Unit::ppm:
      return "a rate such as 200ppm";
    case Unit::count:
      break;
  }
  return "a whole number";
}

}  // namespace

int parse_count(std::string_view text) {
  const std::vector<int> numbers = split_numbers(text, ' ');
  if (numbers.size() != 1 || numbers.front() == 0) {
    refuse(text, "a whole number from 1");
  }
  return numbers.front();
}

double parse_quantity(std::string_view text, Unit unit) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string_view rest = without_leading_spaces({end, text.end()});
  const auto* suffix = std::ranges::find_if(
      suffixes, [&](const Suffix& each) { return each.unit == unit && each.text == rest; });
  if (error != std::errc{} || suffix == suffixes.end() || std::signbit(number) ||
      !std::isfinite(number * suffix->factor) ||
      (unit == Unit::count && split_numbers({text.begin(), end}, ' ').empty())) {
    refuse(text, example_of(unit));
  }
  return number * suffix->factor;
}

std::pair<double, Unit> parse_rise(std::string_view text) {
  const Unit unit = text.ends_with('%') ? Unit::percent : Unit::nanoseconds;
  try {
    return {parse_quantity(text, unit), unit};
  } catch (const InputError&) {
    throw InputError(fmt::format("expected a rise such as 5% or 2us, not \"{:.80}\"", text));
  }
}

std::chrono::seconds parse_age(std::string_view text) {
  using namespace std::chrono_literals;
  constexpr auto units =
      std::to_array<std::pair<std::string_view, std::chrono::seconds>>({{"min", 1min},
                                                                        {"minute", 1min},
                                                                        {"minutes", 1min},
                                                                        {"h", 1h},
                                                                        {"hour", 1h},
                                                                        {"hours", 1h},
                                                                        {"d", 24h},
                                                                        {"day", 24h},
                                                                        {"days", 24h},
                                                                        {"w", 168h},
                                                                        {"week", 168h},
                                                                        {"weeks", 168h}});
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  for (const auto& [word, unit] : units) {
    if (error == std::errc{} && count > 0 && word == without_leading_spaces({end, text.end()})) {
      return count * unit;
    }
  }
  refuse(text, "a whole number of min, h, d or w, such as 7d");
}

std::optional<std::chrono::sys_seconds> moment_of(const std::string& text) {
  std::tm parts{};
  const char* const end = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts);
  if (end == nullptr || *end != '\0') {
    return std::nullopt;
  }
  return std::chrono::sys_seconds{std::chrono::seconds{timegm(&parts)}};
}

std::chrono::sys_seconds parse_moment(const std::string& text) {
  for (const char* rest : {"", "Z", ":00Z", "T23:59:59Z"}) {
    // strptime takes the 31st of any month.
    if (const auto moment = moment_of(text + rest);
        moment && format_moment(*moment) == text + rest) {
      return *moment;
    }
  }
  refuse(text, "a date or a time in UTC, such as 2027-01-31 or 2027-01-31T12:00:00Z");
}

std::string format_moment(std::chrono::sys_seconds moment) {
  const auto day = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::hh_mm_ss time{moment - day};
  return fmt::format("{}T{:02}:{:02}:{:02}Z", format_date(day), time.hours().count(),
                     time.minutes().count(), time.seconds().count());
}

std::string parse_card(std::string_view text) {
  static const std::regex form("(?:GPU-|MIG-)?([0-9a-f]{8}[0-9a-f-]{0,28})", std::regex::icase);
  std::match_results<std::string_view::const_iterator> found;
  if (!std::regex_match(text.begin(), text.end(), found, form)) {
    refuse(text, "a GPU's UUID as `nvidia-smi -L` shows it, such as GPU-5a1b2c3d");
  }
  std::string digits = found[1];
  std::ranges::transform(digits, digits.begin(), [](unsigned char c) { return std::tolower(c); });
  return "GPU-" + digits;
}

std::chrono::year_month_day parse_date(std::string_view text) {
  namespace chrono = std::chrono;
  const std::vector<int> parts = split_numbers(text, '-');
  if (parts.size() == 3 && text.find('-') == 4 && parts[1] <= 12 && parts[2] <= 31) {
    if (const auto date = chrono::year{parts[0]} / parts[1] / parts[2]; date.ok()) {
      return date;
    }
  }
  refuse(text, "a date such as 2027-01-31");
}

std::string format_date(std::chrono::year_month_day date) {
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::vector<int> parse_version(std::string_view text) {
  std::vector<int> numbers = split_numbers(text, '.');
  if (numbers.empty()) {
    refuse(text, "a driver version such as 580.65.06");
  }
  return numbers;
}

bool version_within(std::string_view version, std::string_view min, std::string_view max) {
  const std::vector<int> numbers = split_numbers(version, '.');
  const auto order = [&](std::string_view end_text) {
    const std::vector<int> end = split_numbers(end_text, '.');
    std::vector<int> head = numbers;
    head.resize(end.size());
    return head <=> end;
  };
  return !numbers.empty() && std::is_gteq(order(min)) && std::is_lteq(order(max));
}

}  // namespace gputime
