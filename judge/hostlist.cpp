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

void require_host_count(std::size_t hosts) {
  if (hosts > max_listed_hosts) {
    throw InputError(fmt::format("more than the limit of {} hosts", max_listed_hosts));
  }
}

/// Appends each number of `ranges`, such as "01-03,07", to each prefix.
std::vector<std::string> expand_ranges(const std::vector<std::string>& prefixes,
                                       std::string_view ranges) {
  std::vector<std::string> names;
  for (const std::string& prefix : prefixes) {
    for (const auto part : std::views::split(ranges, ',')) {
      const std::string_view range{part.begin(), part.end()};
      const std::vector<int> ends = split_numbers(range, '-');
      if (ends.empty() || ends.size() > 2 || ends.front() > ends.back()) {
        throw InputError(
            fmt::format("expected a rising range such as 01-16, not \"{:.80}\"", range));
      }
      require_host_count(names.size() + (ends.back() - ends.front()) + 1);
      const std::size_t width = std::min(range.find('-'), range.size());
      for (long number = ends.front(); number <= ends.back(); ++number) {
        names.push_back(fmt::format("{}{:0{}}", prefix, number, width));
      }
    }
  }
  return names;
}

/// Removes one name, with its ranges, from the front of the text. Empty if the name is not valid.
std::vector<std::string> take_hosts(std::string_view& text) {
  constexpr std::size_t longest_name = 253;
  std::vector<std::string> names{""};
  while (!text.empty() && text.front() != ',' && text.front() != ' ') {
    const char letter = text.front();
    const std::size_t end = letter == '[' ? text.find(']') : 0;
    if (letter == '[' && end != std::string_view::npos) {
      names = expand_ranges(names, text.substr(1, end - 1));
    } else if (is_name_letter(letter)) {
      std::ranges::for_each(names, [&](std::string& name) { name += letter; });
    } else {
      return {};
    }
    if (names.empty() || names.back().size() > longest_name) {
      return {};
    }
    text.remove_prefix(end + 1);
  }
  return names;
}

}  // namespace

std::vector<std::string> parse_hosts(std::string_view text) {
  std::vector<std::string> hosts;
  std::string_view rest = text;
  do {
    rest.remove_prefix(std::min(rest.find_first_not_of(", "), rest.size()));
    const std::vector<std::string> names = take_hosts(rest);
    if (names.empty() || names.front().empty()) {
      throw InputError(
          fmt::format("expected hosts such as gpu01 or gpu[01-16,20], not \"{:.80}\"", text));
    }
    require_host_count(hosts.size() + names.size());
    hosts.insert(hosts.end(), names.begin(), names.end());
  } while (rest.find_first_not_of(", ") != std::string_view::npos);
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
