#include <fmt/format.h>

#include "reports/document/formats.hpp"

namespace gputime {
namespace {

struct Printer {
  Style style;

  [[nodiscard]] std::string painted(const Text& text) const {
    const std::string words = printable(text.text);
    switch (text.tone) {
      case Tone::good:
        return style.as(Verdict::pass, words);
      case Tone::doubtful:
        return style.as(Verdict::inconclusive, words);
      case Tone::bad:
        return style.as(Verdict::fail, words);
      case Tone::faint:
        return style.faint(words);
      case Tone::plain:
      case Tone::code:
        break;
    }
    return printable(text.text);
  }

  std::string operator()(const Text& text) const {
    return text.text.empty() ? "\n" : "  " + painted(text) + '\n';
  }
  std::string operator()(const Subheading& heading) const {
    return '\n' + painted(heading.text) + '\n';
  }
  std::string operator()(const Verbatim& code) const { return "  " + printable(code.line) + '\n'; }
  std::string operator()(const Charts& /*charts*/) const { return ""; }
  std::string operator()(const Html& /*html*/) const { return ""; }

  std::string operator()(const List& list) const {
    std::string text;
    for (const Text& item : list.items) {
      text += "  - " + painted(item) + '\n';
    }
    return text;
  }

  std::string operator()(const Facts& facts) const {
    std::string text;
    for (const auto& [label, value] : facts.entries) {
      text += labelled(printable(label), value.text);
    }
    return text;
  }

  std::string operator()(const Table& table) const {
    TextTable columns(table.alignment);
    std::vector<std::string> cells;
    cells.reserve(table.header.size());
    for (const std::string& title : table.header) {
      cells.push_back(style.bold(printable(title)));
    }
    columns.add(cells);
    for (const auto& row : table.rows) {
      cells.clear();
      for (const Text& cell : row) {
        cells.push_back(painted(cell));
      }
      columns.add(cells);
    }
    return columns.render("  ");
  }
};

}  // namespace

std::string section_text(const Section& section, const Style& style) {
  if (html_only(section)) {
    return "";
  }
  std::string text = '\n' + style.bold(printable(section.title)) + '\n';
  for (const Block& block : section.blocks) {
    text += std::visit(Printer{style}, block);
  }
  return text;
}

std::string verdict_text(ExitCode code, std::string_view summary, const Style& style,
                         const Text& banner) {
  const Text word = headline(code, banner);
  return fmt::format("\n{}: {}\n", style.bold(Printer{style}.painted(word)), printable(summary));
}

// In a terminal the end is what is seen, so the verdict goes last, and what would be folded first.
std::string Subject::text(const Style& style) const {
  const Document said = document();
  const Printer printer{style};
  std::string result = style.bold(printable(said.title)) + '\n';
  for (const Text& line : said.context) {
    result += printer.painted(line) + '\n';
  }
  for (const bool folded : {true, false}) {
    for (const Section& section : said.sections) {
      result += section.folded == folded ? section_text(section, style) : "";
    }
  }
  return result + verdict_text(said.code, said.summary, style, said.banner);
}

void write_text(const Subject& subject, const Style& style, std::ostream& out) {
  out << subject.text(style);
}

}  // namespace gputime
