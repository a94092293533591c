#include <fmt/color.h>
#include <fmt/format.h>
#include <unistd.h>

#include <map>
#include <sstream>

#include "core/environment.hpp"
#include "reports/document/formats.hpp"

namespace gputime {
namespace {

constexpr std::size_t terminal_columns = 100;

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

struct TextWriter {
  Style style;

  /// `lead`, then the words, which continue below with the same indent. Code is never broken.
  [[nodiscard]] std::string wrapped(const std::string& lead, const Text& text) const {
    if (text.tone == Tone::code) {
      return lead + printable(text.text) + '\n';
    }
    const std::size_t margin = width_of(lead);
    std::string lines = lead;
    std::string line;
    std::istringstream words{printable(text.text)};
    for (std::string word; words >> word;) {
      if (!line.empty() && margin + width_of(line) + 1 + width_of(word) > terminal_columns) {
        lines += paint(style, text.tone, std::exchange(line, {})) + '\n' + std::string(margin, ' ');
      }
      line += (line.empty() ? "" : " ") + word;
    }
    return lines + paint(style, text.tone, line) + '\n';
  }

  std::string operator()(const Text& text) const {
    return text.text.empty() ? "\n" : "  " + text_of(text, style) + '\n';
  }
  std::string operator()(const Subheading& heading) const {
    return '\n' + text_of(heading.text, style) + '\n';
  }
  std::string operator()(const Verbatim& code) const { return "  " + printable(code.line) + '\n'; }
  std::string operator()(const Charts& /*charts*/) const { return ""; }

  std::string operator()(const List& list) const {
    std::string text;
    for (const Text& item : list.items) {
      text += "  - " + text_of(item, style) + '\n';
    }
    return text;
  }

  std::string operator()(const Facts& facts) const {
    std::size_t width = 8;
    for (const auto& [label, value] : facts.entries) {
      width = std::max(width, width_of(printable(label)));
    }
    std::string text;
    for (const auto& [label, value] : facts.entries) {
      text += wrapped(fmt::format("  {:<{}} ", printable(label), width), value);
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
    for (const auto& row : rows) {
      std::string line;
      for (std::size_t column = 0; column < row.size(); ++column) {
        const std::string plain = printable(row[column].text);
        const std::string padding(widths[column] - width_of(plain), ' ');
        const std::string cell = text.empty() && !table.header.empty()
                                     ? bold(style, plain)
                                     : paint(style, row[column].tone, plain);
        line += "  " + (table.alignment[column] == 'r' ? padding + cell : cell + padding);
      }
      text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    return text;
  }
};

}  // namespace

Style Style::for_descriptor(int descriptor) {
  return {isatty(descriptor) != 0 && variable_or("NO_COLOR").empty() &&
          variable_or("TERM") != "dumb"};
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

// A terminal shows the end of the text, so the verdict comes last.
std::string text_of(const Document& document, const Style& style) {
  std::string text = bold(style, printable(document.title)) + '\n';
  for (const Text& line : document.context) {
    text += text_of(line, style) + '\n';
  }
  for (const Section& section : document.sections) {
    text += text_of(section, style);
  }
  return text + fmt::format("\n{}: {}\n",
                            bold(style, text_of(headline(document.code, document.banner), style)),
                            printable(document.summary));
}

void write_text(const Report& report, const Style& style, std::ostream& out) {
  out << text_of(report.document(), style);
}

}  // namespace gputime
