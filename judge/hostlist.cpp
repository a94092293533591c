#include "judge/hostlist.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <vector>

namespace gputime {
namespace {

/// Numbers of one width, in order, as "01-03,07".
std::string ranges_of(const std::vector<std::string>& numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() &&
           std::stol(numbers[last + 1]) == std::stol(numbers[last]) + 1) {
      ++last;
    }
    ranges.push_back(first == last ? numbers[first] : numbers[first] + '-' + numbers[last]);
  }
  return fmt::format("{}", fmt::join(ranges, ","));
}

}  // namespace

std::string short_name(std::string_view host) {
  const bool address = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return std::string{address ? host : host.substr(0, host.find('.'))};
}

bool is_plain_name(std::string_view host) {
  return !host.empty() && host.front() != '-' &&
         std::ranges::all_of(host, [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
         });
}

std::string hostlist(const Hosts& hosts) {
  constexpr std::size_t most_digits = 9;
  // By prefix, then by the width of the number.
  std::map<std::pair<std::string, std::size_t>, std::vector<std::string>> groups;
  for (const std::string& host : hosts) {
    if (is_plain_name(host)) {
      const std::size_t digits =
          std::min(host.size() - (host.find_last_not_of("0123456789") + 1), most_digits);
      const std::size_t split = host.size() - digits;
      groups[{host.substr(0, split), digits}].push_back(host.substr(split));
    }
  }
  std::vector<std::string> parts;
  parts.reserve(groups.size());
  for (const auto& [key, numbers] : groups) {
    parts.push_back(key.first +
                    (numbers.size() == 1 ? numbers.front() : '[' + ranges_of(numbers) + ']'));
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

std::string name_hosts(const Hosts& hosts) {
  std::string text = hostlist(hosts);
  for (const std::string& host : hosts) {
    if (!is_plain_name(host)) {
      text += fmt::format("{}\"{}\"", text.empty() ? "" : ", ", host);
    }
  }
  return text;
}

std::string drain_command(const std::string& list) {
  return "scontrol update NodeName='" + list + "' State=DRAIN Reason=gputime";
}

}  // namespace gputime
