#include "reports/document/terminal.hpp"

#include <fmt/color.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace gputime {
namespace {

/// The columns that the text takes on a terminal.
std::size_t width_of(std::string_view text) {
  std::string plain{text};
  for (std::size_t code = 0; (code = plain.find('\x1b', code)) != std::string::npos;) {
    plain.erase(code, std::min(plain.find('m', code), plain.size()) - code + 1);
  }
  // {fmt} pads by columns and knows the wide characters, so its padding gives the width.
  const std::size_t padding = fmt::format("{:{}}", plain, plain.size()).size() - plain.size();
  return plain.size() - padding;
}

std::string paint(const Style& style, fmt::text_style look, std::string_view text) {
  return fmt::format(style.colour ? look : fmt::text_style{}, "{}", text);
}

}  // namespace

Style Style::for_descriptor(int descriptor) {
  const auto variable = [](const char* key) {
    const char* value = std::getenv(key);
    return std::string_view{value == nullptr ? "" : value};
  };
  return {isatty(descriptor) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb"};
}

std::string Style::bold(std::string_view text) const {
  return paint(*this, fmt::emphasis::bold, text);
}
std::string Style::faint(std::string_view text) const {
  return paint(*this, fmt::emphasis::faint, text);
}

std::string Style::as(Verdict verdict, std::string_view text) const {
  using enum fmt::terminal_color;
  if (verdict == Verdict::pass || verdict == Verdict::waived) {
    return paint(*this, fmt::fg(green), text);
  }
  const bool failed = verdict == Verdict::fail || verdict == Verdict::error;
  return paint(*this, fmt::fg(failed ? red : yellow), text);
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
