#include "core/integer_lists.hpp"

#include <charconv>
#include <limits>

namespace gputime {
namespace {

/// No real list can be mistaken for a marker: any list with such a number is long enough to be
/// replaced.
constexpr std::int64_t first_marker = std::numeric_limits<std::int64_t>::min();
constexpr std::ptrdiff_t marker_length = 20;

// The text ends in a zero byte, which stops every loop here.

const char* after_spaces(const char* at) {
  while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t') {
    ++at;
  }
  return at;
}

const char* after_string(const char* at) {
  while (*at != '"' && *at != '\0') {
    at += *at == '\\' && at[1] != '\0' ? 2 : 1;
  }
  return *at == '"' ? at + 1 : at;
}

/// Returns the closing bracket, or null if the list has anything but whole numbers.
const char* read_list(const char* at, const char* end, std::vector<std::int64_t>& numbers) {
  for (numbers.clear();; ++at) {
    at = after_spaces(at);
    const auto [next, error] = std::from_chars(at, end, numbers.emplace_back());
    const char* const digits = at + (*at == '-' ? 1 : 0);
    if (error != std::errc{} || (*digits == '0' && next - digits > 1)) {
      return nullptr;
    }
    at = after_spaces(next);
    if (*at != ',') {
      return *at == ']' ? at : nullptr;
    }
  }
}

}  // namespace

IntegerLists::IntegerLists(const std::string& json) {
  const char* const end = json.data() + json.size();
  const char* copied = json.data();
  std::vector<std::int64_t> numbers;
  for (const char* at = copied; *at != '\0';) {
    const char letter = *at++;
    if (letter == '"') {
      at = after_string(at);
    } else if (const char* const close = letter == '[' ? read_list(at, end, numbers) : nullptr;
               close != nullptr && close - at >= marker_length) {
      rest_.append(copied, at) += std::to_string(first_marker + std::ssize(lists_));
      lists_.push_back(numbers);
      copied = at = close;
    }
  }
  rest_.append(copied, end);
}

void IntegerLists::restore(std::vector<std::int64_t>& list) {
  if (list.size() == 1 && list.front() < first_marker + std::ssize(lists_)) {
    list = std::move(lists_.at(list.front() - first_marker));
  }
}

}  // namespace gputime
