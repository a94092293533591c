#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reports/document/formats.hpp"

namespace gputime {
namespace {

constexpr std::string_view style_sheet =
#include "page_css.inc"
    ;

std::string element(std::string_view tag, const Text& text, std::string_view more_classes = "") {
  return fmt::format(R"(<{0} class="{1}{2}">{3}</{0}>)", tag, name(text.tone), more_classes,
                     text.drawing.markup.empty() ? escape_markup(text.text) : text.drawing.markup);
}

struct HtmlWriter {
  std::string operator()(const Text& text) const {
    return element(text.drawing.markup.empty() ? "p" : "div", text);
  }
  std::string operator()(const Subheading& heading) const { return element("h3", heading.text); }
  std::string operator()(const Verbatim& code) const { return element("pre", code.line); }

  std::string operator()(const List& list) const {
    const auto entry = [](const Text& item) { return element("li", item); };
    return fmt::format("<ul>{}</ul>", fmt::join(mapped(list.items, entry), ""));
  }

  std::string operator()(const Facts& facts) const {
    std::string html = "<dl>";
    for (const auto& [label, value] : facts.entries) {
      html += element("dt", label) + element("dd", value);
    }
    return html + "</dl>";
  }

  std::string operator()(const Table& table) const {
    if (!table.drawing.markup.empty()) {
      return table.drawing.markup;
    }
    const auto row_of = [&](std::string_view tag, const auto& cells) {
      std::string html;
      for (std::size_t column = 0; column < cells.size(); ++column) {
        html += element(tag, cells[column], table.alignment.at(column) == 'r' ? " right" : "");
      }
      return "<tr>" + html + "</tr>";
    };
    std::string body;
    for (const auto& row : table.rows) {
      body += '\n' + row_of("td", row);
    }
    return fmt::format(
        R"(<div class="table"><table><thead>{}</thead><tbody>{}</tbody></table></div>)",
        row_of("th", table.header), body);
  }

  std::string operator()(const Charts& group) const {
    std::string html =
        fmt::format(R"(<div class="charts{}">)", group.charts.size() % 3 == 0 ? " thirds" : "");
    for (const Chart& chart : group.charts) {
      html += fmt::format("\n<figure><figcaption><b>{}</b>{}</figcaption>{}</figure>",
                          escape_markup(chart.title), escape_markup(chart.caption),
                          chart.drawing.markup);
    }
    return html + "</div>";
  }
};

std::string id_of(const Section& section, const Document& document) {
  return section.anchor.empty() ? fmt::format("section-{}", &section - document.sections.data())
                                : section.anchor;
}

std::string contents_html(const Document& document) {
  constexpr std::size_t fewest_sections = 3;
  std::vector<std::string> links;
  for (const Section& section : document.sections) {
    if (!section.blocks.empty() && !section.title.empty() && section.anchor.empty()) {
      links.push_back(fmt::format(R"(<a href="#{}">{}</a>)", id_of(section, document),
                                  escape_markup(section.title)));
    }
  }
  return links.size() < fewest_sections
             ? ""
             : fmt::format("<nav aria-label=\"Contents\">{}</nav>\n", fmt::join(links, "\n"));
}

std::string section_html(const Section& section, const std::string& id) {
  std::string body;
  for (const Block& block : section.blocks) {
    body += std::visit(HtmlWriter{}, block) + '\n';
  }
  const std::string title = "<h2>" + escape_markup(section.title) + "</h2>";
  body = section.folded ? fmt::format("<details><summary>{}</summary>\n{}</details>", title, body)
                        : title + '\n' + body;
  return fmt::format("<section id=\"{}\"{}>{}</section>\n", id,
                     section.anchor.empty() ? "" : R"( class="linked")", body);
}

}  // namespace

// The page has no script, and its Content-Security-Policy blocks all external resources.
void write_html(const Report& report, const Style& /*style*/, std::ostream& out) {
  const Document document = report.document();
  const Text word = headline(document.code, document.banner);
  out << fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}: {1}</title>
<style>{2}</style></head>
<body><header class="{3}"><div class="verdict">{0}</div><div><h1>{1}</h1>
<p class="summary">{4}</p>
)",
                     word.text, escape_markup(document.title), style_sheet, name(word.tone),
                     escape_markup(document.summary));
  for (const Text& line : document.context) {
    out << element("p", line, " context") << '\n';
  }
  out << "</div></header>\n" << contents_html(document) << "<main>\n";
  for (const Section& section : document.sections) {
    out << (section.blocks.empty() ? "" : section_html(section, id_of(section, document)));
  }
  out << "</main><footer>gputime " << tool_version() << "</footer></body></html>\n";
}

}  // namespace gputime
