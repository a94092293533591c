#include <fmt/color.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <map>
#include <sstream>

#include "core/environment.hpp"
#include "reports/document/formats.hpp"

namespace gputime {
namespace {

/// Longer lines of facts are hard to read on any terminal.
constexpr std::size_t widest_facts = 100;
/// A table's last column of words is wrapped in place if it has this much room.
constexpr std::size_t narrowest_prose = 24;

std::string bold(const Style& style, std::string_view text) {
  return style.colour ? fmt::format(fmt::emphasis::bold, "{}", text) : std::string{text};
}

std::string paint(const Style& style, Tone tone, std::string_view text) {
  using enum fmt::terminal_color;
  static const std::map<Tone, fmt::text_style> looks{{Tone::good, fmt::fg(green)},
                                                     {Tone::doubtful, fmt::fg(yellow)},
                                                     {Tone::bad, fmt::fg(red)},
                                                     {Tone::faint, fmt::emphasis::faint}};
  return style.colour && looks.contains(tone) ? fmt::format(looks.at(tone), "{}", text)
                                              : std::string{text};
}

std::string text_of(const Text& words, const Style& style) {
  return paint(style, words.tone, printable(words.text));
}

/// The columns that printable text takes. {fmt} pads by columns and knows the wide characters, so
/// its padding gives the width.
std::size_t width_of(std::string_view text) {
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

using Columns = std::vector<std::size_t>;

/// A table that is too wide is shown in parts, each with the first column.
std::vector<Columns> parts_that_fit(const std::vector<std::size_t>& widths,
                                    std::string_view alignment, std::size_t room) {
  std::vector<Columns> parts(1);
  std::size_t used = 0;
  for (std::size_t column = 0; column < widths.size(); ++column) {
    const bool wraps = column + 1 == widths.size() && alignment[column] != 'r';
    const std::size_t needed =
        2 + (wraps ? std::min(widths[column], narrowest_prose) : widths[column]);
    if (room > 0 && used + needed > room && parts.back().size() > 1) {
      parts.push_back({0});
      used = 2 + widths.front();
    }
    parts.back().push_back(column);
    used += needed;
  }
  return parts;
}

struct TextWriter {
  Style style;

  /// `lead`, whose width is `margin`, then the words, which continue below with that indent.
  [[nodiscard]] std::string wrapped(const std::string& lead, std::size_t margin, const Text& text,
                                    std::size_t columns) const {
    std::string lines = lead;
    std::string line;
    std::istringstream words{printable(text.text)};
    for (std::string word; words >> word;) {
      if (!line.empty() && margin + width_of(line) + 1 + width_of(word) > columns) {
        lines += paint(style, text.tone, std::exchange(line, {})) + '\n' + std::string(margin, ' ');
      }
      line += (line.empty() ? "" : " ") + word;
    }
    return lines + paint(style, text.tone, line) + '\n';
  }
  /// The same, but only where the terminal is too narrow. Code is never broken.
  [[nodiscard]] std::string fitted(const std::string& lead, std::size_t margin,
                                   const Text& text) const {
    return style.columns == 0 || text.tone == Tone::code ||
                   margin + width_of(printable(text.text)) <= style.columns
               ? lead + text_of(text, style) + '\n'
               : wrapped(lead, margin, text, style.columns);
  }

  std::string operator()(const Text& text) const {
    return text.text.empty() ? "\n" : fitted("  ", 2, text);
  }
  std::string operator()(const Subheading& heading) const {
    return '\n' + fitted("", 0, heading.text);
  }
  std::string operator()(const Verbatim& code) const { return "  " + printable(code.line) + '\n'; }
  std::string operator()(const Charts& /*charts*/) const { return ""; }

  std::string operator()(const List& list) const {
    std::string text;
    for (const Text& item : list.items) {
      text += fitted("  - ", 4, item);
    }
    return text;
  }

  std::string operator()(const Facts& facts) const {
    std::size_t width = 8;
    for (const auto& [label, value] : facts.entries) {
      width = std::max(width, width_of(printable(label)));
    }
    const std::size_t columns =
        style.columns == 0 ? widest_facts : std::min(style.columns, widest_facts);
    std::string text;
    for (const auto& [label, value] : facts.entries) {
      const std::string lead = fmt::format("  {:<{}} ", printable(label), width);
      text += value.tone == Tone::code ? fitted(lead, width + 3, value)
                                       : wrapped(lead, width + 3, value, columns);
    }
    return text;
  }

  std::string operator()(const Table& table) const {
    std::vector<std::vector<Text>> rows(table.header.empty() ? 0 : 1,
                                        {table.header.begin(), table.header.end()});
    append(rows, table.rows);
    std::vector<std::size_t> widths(table.alignment.size());
    for (const auto& row : rows) {
      for (std::size_t column = 0; column < row.size(); ++column) {
        widths.at(column) = std::max(widths.at(column), width_of(printable(row[column].text)));
      }
    }
    std::string text;
    for (const Columns& part : parts_that_fit(widths, table.alignment, style.columns)) {
      text += text.empty() ? "" : "\n";
      for (const auto& row : rows) {
        text += line_of(row, part, widths, table.alignment,
                        !table.header.empty() && &row == rows.data());
      }
    }
    return text;
  }

  [[nodiscard]] std::string line_of(const std::vector<Text>& row, const Columns& part,
                                    const std::vector<std::size_t>& widths,
                                    std::string_view alignment, bool is_header) const {
    std::string line;
    std::size_t used = 0;
    for (const std::size_t column : part) {
      const Text cell = column < row.size() ? row[column] : Text{};
      const std::string plain = printable(cell.text);
      if (column == part.back() && alignment[column] != 'r' && !is_header && !plain.empty()) {
        return fitted(line + "  ", used + 2, cell);
      }
      const std::string padding(widths[column] - width_of(plain), ' ');
      const std::string shown = is_header ? bold(style, plain) : paint(style, cell.tone, plain);
      line += "  " + (alignment[column] == 'r' ? padding + shown : shown + padding);
      used += 2 + widths[column];
    }
    return line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
};

}  // namespace

Style Style::for_descriptor(int descriptor) {
  winsize window{};
  if (ioctl(descriptor, TIOCGWINSZ, &window) != 0) {
    return {};
  }
  return {variable_or("NO_COLOR").empty() && variable_or("TERM") != "dumb", window.ws_col};
}

std::string text_of(const Facts& facts, const Style& style) { return TextWriter{style}(facts); }

std::string text_of(const Section& section, const Style& style) {
  if (html_only(section) || !section.in_text) {
    return "";
  }
  std::string text =
      section.title.empty() ? "" : '\n' + bold(style, printable(section.title)) + '\n';
  for (const Block& block : section.blocks) {
    text += std::visit(TextWriter{style}, block);
  }
  return text;
}

std::string last_line_of(const Document& document, const Style& style) {
  const Text word = headline(document.code, document.banner);
  return TextWriter{style}.fitted(bold(style, text_of(word, style)) + ": ", width_of(word.text) + 2,
                                  document.summary);
}

// A terminal shows the end of the text, so the verdict comes last.
std::string text_of(const Document& document, const Style& style) {
  std::string text = bold(style, printable(document.title)) + '\n';
  for (const Text& line : document.context) {
    text += TextWriter{style}.fitted("", 0, line);
  }
  for (const Section& section : document.sections) {
    text += text_of(section, style);
  }
  return text + '\n' + last_line_of(document, style);
}

void write_text(const Report& report, const Style& style, std::ostream& out) {
  out << text_of(report.document(), style);
}

}  // namespace gputime
