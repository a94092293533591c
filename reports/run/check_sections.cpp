#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "reports/common/phrases.hpp"
#include "reports/document/charts/charts.hpp"
#include "reports/run/sections.hpp"

namespace gputime::section {
namespace {

/// What did not pass must not look like what did, nor like what counts against the run.
Tone shade_of(const Outcome& outcome) {
  if (outcome.verdict == Verdict::waived) {
    return Tone::doubtful;
  }
  return outcome.required || outcome.verdict == Verdict::pass ? tone_of(outcome.verdict)
                                                              : Tone::faint;
}

std::string check_row(const Outcome& outcome) {
  const auto& figure = outcome.figure;
  std::string html = fmt::format(
      R"(<div class="check"><span class="code">{}</span>{}<b class="right">{}</b>)"
      R"(<span class="right faint">{}</span><span class="right {}">{}</span>)",
      escape_markup(outcome.id),
      figure ? gauge(*figure, shade_of(outcome)).markup : "<span></span>",
      figure ? format_quantity(figure->estimate.value, figure->unit) : "",
      figure ? bound_of(*figure) : "", css_class(shade_of(outcome)), name(outcome.verdict));
  if (outcome.verdict != Verdict::pass) {
    html += fmt::format(R"(<p class="{}">{}{}</p>)", css_class(shade_of(outcome)),
                        outcome.required ? "" : "not required: ", escape_markup(outcome.cause));
  }
  for (const std::string& note : outcome.notes) {
    html += fmt::format(R"(<p class="faint">{}</p>)", escape_markup(note));
  }
  return html + "</div>\n";
}

/// Checks that share a claim stand under it.
std::string families(const std::vector<const Outcome*>& outcomes) {
  std::string html;
  const std::string* claim = nullptr;
  for (const Outcome* outcome : outcomes) {
    if (claim == nullptr || *claim != outcome->claim) {
      html += fmt::format(
          R"({}<div class="family"><p>{} <span class="faint">{}</span></p>)",
          claim == nullptr ? "" : "</div>", escape_markup(outcome->claim),
          outcome->figure ? escape_markup("Figure: " + outcome->figure->name + '.') : "");
      claim = &outcome->claim;
    }
    html += check_row(*outcome);
  }
  return html + "</div>";
}

Html suite_panel(const std::vector<const Outcome*>& outcomes) {
  Tally tally;
  std::vector<Text> squares;
  bool troubled = false;
  for (const Outcome* outcome : outcomes) {
    ++tally[outcome->verdict];
    squares.emplace_back(outcome->id + ": " + verdict_of(outcome->verdict, outcome->required),
                         shade_of(*outcome));
    troubled = troubled || outcome->exit_code() == ExitCode::violation;
  }
  return {fmt::format(
      R"(<details class="card suite"{}><summary><b>{}</b>{}<span class="faint">{}</span></summary>{}</details>)",
      troubled ? " open" : "", escape_markup(outcomes.front()->suite()), tiles(squares).markup,
      describe(tally), families(outcomes))};
}

}  // namespace

Section checks(const Fleet& fleet) {
  Section section{"Every check against its bound"};
  std::vector<const Outcome*> suite;
  for (auto check = fleet.checks.begin(); check != fleet.checks.end(); ++check) {
    suite.push_back(&check->gravest->outcome);
    if (check + 1 == fleet.checks.end() ||
        check[1].gravest->outcome.suite() != suite.back()->suite()) {
      section.blocks.emplace_back(suite_panel(suite));
      suite.clear();
    }
  }
  return section;
}

Table headroom(const Fleet& fleet, std::size_t most) {
  std::vector<std::pair<const CheckSummary*, const Example*>> ranked;
  ranked.reserve(fleet.checks.size());
  for (const CheckSummary& check : fleet.checks) {
    ranked.emplace_back(&check, check.tightest == nullptr ? check.gravest : check.tightest);
  }
  // A check that is not required may be expected to fail, and must not crowd out those that are.
  std::ranges::sort(ranked, {}, [](const auto& entry) {
    return std::tuple{!entry.first->gravest->outcome.required, leeway(entry.second->outcome),
                      entry.first};
  });
  const bool one_gpu = fleet.gpus().size() == 1;
  Table table{"lrrrll", {"check", "headroom", "worst figure", "bound", "record", "verdicts"}};
  for (const auto& [check, example] : std::span{ranked}.first(std::min(most, ranked.size()))) {
    const Outcome& outcome = example->outcome;
    const Outcome& gravest = check->gravest->outcome;
    auto& row = table.rows.emplace_back(std::vector<Text>{{outcome.id, Tone::code}, "-", "-", "-"});
    if (const auto& figure = outcome.figure) {
      Figure drawn = *figure;
      drawn.estimate = Estimate::exact(figure->worst());
      row[1] = {headroom_of(*figure),
                Tone::plain,
                {R"(<span class="beside">)" + gauge(drawn, shade_of(outcome)).markup + "<b>" +
                 headroom_of(*figure) + "</b></span>"}};
      row[2] = format_quantity(figure->worst(), figure->unit);
      row[3] = bound_of(*figure);
    }
    const Record& record = example->member->record;
    row.emplace_back(one_gpu ? record.started : place_of(record));
    row.emplace_back(describe(check->tally) + (gravest.required ? "" : " (not required)"),
                     shade_of(gravest));
  }
  return table;
}

}  // namespace gputime::section
