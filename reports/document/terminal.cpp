#include "reports/document/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace gputime {
namespace {

/// Counts code points outside colour codes.
std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  bool in_code = false;
  for (const char letter : text) {
    if (in_code || letter == '\x1b') {
      in_code = letter != 'm';
    } else if ((static_cast<unsigned char>(letter) & 0xc0U) != 0x80U) {
      ++width;
    }
  }
  return width;
}

std::string paint(const Style& style, int code, std::string_view text) {
  return style.colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string{text};
}

}  // namespace

Style Style::for_descriptor(int descriptor) {
  const auto variable = [](const char* key) {
    const char* value = std::getenv(key);
    return std::string_view{value == nullptr ? "" : value};
  };
  return {isatty(descriptor) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb"};
}

std::string Style::bold(std::string_view text) const { return paint(*this, 1, text); }
std::string Style::faint(std::string_view text) const { return paint(*this, 2, text); }

std::string Style::as(Verdict verdict, std::string_view text) const {
  constexpr int red = 31;
  constexpr int green = 32;
  constexpr int yellow = 33;
  if (verdict == Verdict::pass || verdict == Verdict::waived) {
    return paint(*this, green, text);
  }
  return paint(*this, verdict == Verdict::fail || verdict == Verdict::error ? red : yellow, text);
}

std::string TextTable::render(std::string_view indent) const {
  std::vector<std::size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), width_of(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line{indent};
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - width_of(row[column]), ' ');
      line += alignment_[column] == 'r' ? padding + row[column] : row[column] + padding;
      line += "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string labelled(std::string_view label, std::string_view text) {
  constexpr std::size_t columns = 100;
  std::string result;
  std::string line = fmt::format("  {:<8}", label);
  const std::size_t margin = width_of(line);
  std::istringstream words{printable(text)};
  for (std::string word; words >> word;) {
    if (width_of(line) > margin && width_of(line) + 1 + width_of(word) > columns) {
      result += line + '\n';
      line.assign(margin, ' ');
    }
    line += ' ' + word;
  }
  return result + line + '\n';
}

}  // namespace gputime
