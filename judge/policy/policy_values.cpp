#include "judge/policy/policy_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>

#include "record/errors.hpp"

namespace gputime {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view wanted) {
  throw InputError(fmt::format("expected {}, not \"{:.80}\"", wanted, text));
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::optional<int> natural(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const bool whole = error == std::errc{} && end == text.end() && !text.starts_with('-');
  return whole ? std::optional{value} : std::nullopt;
}

/// Empty unless every part is a number.
std::vector<int> naturals(std::string_view text, char separator) {
  std::vector<int> numbers;
  for (const std::string_view part : split(text, separator)) {
    const auto number = natural(part);
    if (!number) {
      return {};
    }
    numbers.push_back(*number);
  }
  return numbers;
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

constexpr std::string_view hosts_example = "hosts such as gpu01 or gpu[01-16,20]";

void require_room(std::size_t hosts) {
  if (hosts > max_expected_hosts) {
    throw InputError(fmt::format("more than the limit of {} hosts", max_expected_hosts));
  }
}

/// Each stem followed by each number in "01-03,07".
std::vector<std::string> numbered(const std::vector<std::string>& stems, std::string_view ranges) {
  std::vector<std::string> names;
  for (const std::string& stem : stems) {
    for (const std::string_view range : split(ranges, ',')) {
      const std::vector<int> ends = naturals(range, '-');
      if (ends.empty() || ends.size() > 2 || ends.front() > ends.back()) {
        refuse(range, "a rising range such as 01-16");
      }
      require_room(names.size() + (ends.back() - ends.front()) + 1);
      const std::size_t width = std::min(range.find('-'), range.size());
      for (long number = ends.front(); number <= ends.back(); ++number) {
        names.push_back(fmt::format("{}{:0{}}", stem, number, width));
      }
    }
  }
  return names;
}

/// Takes one name, with its ranges, from the front of the text.
std::vector<std::string> take_hosts(std::string_view& text) {
  constexpr std::size_t longest_name = 253;
  const std::string_view whole = text;
  std::vector<std::string> names{""};
  while (!text.empty() && text.front() != ',' && text.front() != ' ') {
    const char letter = text.front();
    const std::size_t end = letter == '[' ? text.find(']') : 0;
    if (letter == '[' && end != std::string_view::npos) {
      names = numbered(names, text.substr(1, end - 1));
    } else if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '.' ||
               letter == '-' || letter == '_') {
      std::ranges::for_each(names, [&](std::string& name) { name += letter; });
    } else {
      refuse(whole, hosts_example);
    }
    if (names.back().size() > longest_name) {
      refuse(whole, hosts_example);
    }
    text.remove_prefix(end + 1);
  }
  return names;
}

}  // namespace

int parse_count(std::string_view text) {
  const int count = natural(text).value_or(0);
  if (count == 0) {
    refuse(text, "a whole number from 1");
  }
  return count;
}

double parse_quantity(std::string_view text, Unit unit) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  std::string_view rest{end, text.end()};
  for (const std::string_view space : {" ", "\u00a0", "\u202f"}) {
    while (rest.starts_with(space)) {
      rest.remove_prefix(space.size());
    }
  }
  const auto* suffix = std::ranges::find_if(
      suffixes, [&](const Suffix& each) { return each.unit == unit && each.text == rest; });
  if (error != std::errc{} || suffix == suffixes.end() || std::signbit(number) ||
      !std::isfinite(number * suffix->factor) ||
      (unit == Unit::count && !natural({text.begin(), end}))) {
    refuse(text, example_of(unit));
  }
  return number * suffix->factor;
}

std::chrono::year_month_day parse_date(std::string_view text) {
  namespace chrono = std::chrono;
  const std::vector<int> parts = naturals(text, '-');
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
  std::vector<int> numbers = naturals(text, '.');
  if (numbers.empty()) {
    refuse(text, "a driver version such as 580.65.06");
  }
  return numbers;
}

bool version_within(std::string_view version, std::string_view min, std::string_view max) {
  const std::vector<int> numbers = naturals(version, '.');
  const auto order = [&](std::string_view end_text) {
    const std::vector<int> end = naturals(end_text, '.');
    std::vector<int> head = numbers;
    head.resize(end.size());
    return head <=> end;
  };
  return !numbers.empty() && std::is_gteq(order(min)) && std::is_lteq(order(max));
}

std::vector<std::string> parse_hosts(std::string_view text) {
  const std::string_view whole = text;
  std::vector<std::string> hosts;
  for (std::size_t start = 0; (start = text.find_first_not_of(", ")) != std::string_view::npos;) {
    text.remove_prefix(start);
    const std::vector<std::string> names = take_hosts(text);
    require_room(hosts.size() + names.size());
    hosts.insert(hosts.end(), names.begin(), names.end());
  }
  if (hosts.empty()) {
    refuse(whole, hosts_example);
  }
  return hosts;
}

}  // namespace gputime
