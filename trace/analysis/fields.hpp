#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>
#include <utility>

#include "core/errors.hpp"
#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// Reads the fields of one line from left to right. Throws InputError for a bad or missing number.
class LineFields {
 public:
  explicit LineFields(std::string_view line) : rest_(line) {}

  [[nodiscard]] std::string_view word() {
    const std::string_view first = rest_.substr(0, rest_.find(' '));
    rest_.remove_prefix(std::min(first.size() + 1, rest_.size()));
    return first;
  }

  template <typename Integer = std::uint32_t>
  [[nodiscard]] Integer number() {
    const std::string_view digits = word();
    const char* const end = digits.data() + digits.size();
    Integer value = 0;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is passed too.
    const auto [stop, error] = std::from_chars(digits.data(), end, value);
    if (error != std::errc{} || stop != end) {
      throw InputError(digits.empty() ? "a field is missing"
                                      : "a field is not a whole number, or is out of range");
    }
    return value;
  }

  [[nodiscard]] TraceTime time() { return TraceTime{static_cast<double>(number<std::int64_t>())}; }
  [[nodiscard]] TimeInterval interval() { return {time(), time()}; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  /// The rest of the line, including its spaces.
  [[nodiscard]] std::string_view text() { return std::exchange(rest_, {}); }

 private:
  std::string_view rest_;
};

}  // namespace gputime::trace
