#include "judge/hostlist.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>

#include "core/errors.hpp"
#include "core/version.hpp"

namespace gputime {
namespace {

bool is_name_letter(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
}

/// Writes sorted numbers of one width as "01-03,07".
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

/// Adds the hosts that are `start` followed by `rest`, whose ranges are expanded one after another.
// NOLINTNEXTLINE(misc-no-recursion): as deep as a name has ranges, and its length is limited.
void expand(const std::string& start, std::string_view rest, std::vector<std::string>& hosts) {
  constexpr std::size_t longest_name = 253;
  const std::size_t open = std::min(rest.find('['), rest.size());
  const std::size_t close = rest.find(']', open);
  const std::string name = start + std::string{rest.substr(0, open)};
  if (name.size() > longest_name || !std::ranges::all_of(name, is_name_letter) ||
      (open < rest.size() && (close == std::string_view::npos || close == open + 1))) {
    throw InputError(fmt::format("expected hosts such as gpu01 or gpu[01-16,20], not \"{}{:.80}\"",
                                 start, rest));
  }
  if (open == rest.size()) {
    if (hosts.size() == max_listed_hosts) {
      throw InputError(fmt::format("more than the limit of {} hosts", max_listed_hosts));
    }
    hosts.push_back(name);
    return;
  }
  for (const auto part : std::views::split(rest.substr(open + 1, close - open - 1), ',')) {
    const std::string_view range{part.begin(), part.end()};
    const std::vector<int> ends = split_numbers(range, '-');
    if (ends.empty() || ends.size() > 2 || ends.front() > ends.back()) {
      throw InputError(fmt::format("expected a rising range such as 01-16, not \"{:.80}\"", range));
    }
    const std::size_t width = std::min(range.find('-'), range.size());
    for (long number = ends.front(); number <= ends.back(); ++number) {
      expand(fmt::format("{}{:0{}}", name, number, width), rest.substr(close + 1), hosts);
    }
  }
}

}  // namespace

std::vector<std::string> parse_hosts(std::string_view text) {
  std::vector<std::string> hosts;
  for (std::size_t start = text.find_first_not_of(", "); start != std::string_view::npos;) {
    std::size_t end = text.find_first_of(", [", start);
    while (end != std::string_view::npos && text[end] == '[') {
      end = text.find_first_of(", [", text.find(']', end));
    }
    expand("", text.substr(start, end - start), hosts);
    start = text.find_first_not_of(", ", end);
  }
  if (hosts.empty()) {
    throw InputError("expected hosts such as gpu01 or gpu[01-16,20]");
  }
  return hosts;
}

std::string short_name(std::string_view host) {
  const bool address = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return std::string{address ? host : host.substr(0, host.find('.'))};
}

bool is_plain_name(std::string_view host) {
  return !host.empty() && host.front() != '-' && std::ranges::all_of(host, is_name_letter);
}

std::string hostlist(const Hosts& hosts) {
  constexpr std::size_t most_digits = 9;
  // Hosts are grouped by their prefix and by the width of their number.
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
