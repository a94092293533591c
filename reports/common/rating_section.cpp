#include "reports/common/rating_section.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/common/phrases.hpp"
#include "reports/document/escape.hpp"

namespace gputime {
namespace {

/// Adds the method's row, and the card that HTML shows for it.
void add_rating(const TimerRating& rating, Table& table) {
  const Text status = status_of(rating);
  const std::string typical = rating.offset ? signed_duration(rating.offset->typical) : "-";
  const std::string worst = rating.offset ? signed_duration(rating.offset->worst) : "-";
  table.rows.push_back({{std::string{rating.method->name}, Tone::code}, typical, worst, status});
  table.drawing.markup += fmt::format(
      R"(<div class="card{}"><b><i class="key c{}"></i>{}</b><strong>{}</strong>)"
      R"(<p class="faint">{}</p><p class="{}" title="{}"><em>{}</em></p><p class="faint">Times {}.</p></div>)",
      rating.best ? " best" : "", static_cast<int>(rating.method->value), rating.method->name,
      typical, rating.offset ? "at worst " + worst : "not measured", name(status.tone),
      escape_markup(first_few(rating.failed, 8)), escape_markup(status.text),
      escape_markup(rating.method->measures));
}

std::string recommendation_among(const std::vector<TimerRating>& ratings, std::string_view scope) {
  std::string text = "No timer can be recommended.";
  std::vector<std::string> unsound;
  std::vector<std::string> unproven;
  for (const TimerRating& rating : ratings) {
    if (rating.best && rating.offset) {
      text = fmt::format(
          "Believe {}: of the timers that pass their checks{}, it has the smallest offset, {}.",
          rating.method->name, scope, signed_duration(rating.offset->typical));
    } else if (rating.soundness != Soundness::sound) {
      (rating.soundness == Soundness::unsound ? unsound : unproven)
          .emplace_back(rating.method->name);
    }
  }
  if (!unsound.empty()) {
    text += fmt::format(" Do not rely on {}.", comma_separated(unsound));
  }
  if (!unproven.empty()) {
    text += fmt::format(" Not proven here: {}.", comma_separated(unproven));
  }
  return text;
}

}  // namespace

Text status_of(const TimerRating& rating) {
  const std::string all = counted(rating.passed + rating.failed.size() + rating.undecided, "check");
  const std::string rest = rating.not_run == 0 ? "" : fmt::format("; {} not run", rating.not_run);
  if (!rating.failed.empty()) {
    return {fmt::format("✗ fails {} of {}", rating.failed.size(), all), Tone::bad};
  }
  if (rating.reads_short) {
    return {"✗ reads less than the kernel's own time", Tone::bad};
  }
  if (rating.negative_offset) {
    return {"? negative offset, within the clocks' resolution", Tone::doubtful};
  }
  if (rating.soundness == Soundness::sound) {
    return {fmt::format("✓ passes {}{}", all, rest), Tone::good};
  }
  return {rating.undecided == 0
              ? "? not checked on all reference kernels"
              : fmt::format("? {} of {} undecided{}", rating.undecided, all, rest),
          Tone::doubtful};
}

Section section::ratings(const Fleet& fleet) {
  const std::vector<TimerRating> all = rate_timers(fleet);
  if (std::ranges::none_of(all,
                           [](const TimerRating& rating) { return rating.offset.has_value(); })) {
    return {};
  }
  Table table{"lrrl", {"method", "offset", "at worst", "checks"}};
  for (const TimerRating& rating : all) {
    add_rating(rating, table);
  }
  table.drawing = {R"(<div class="timers">)" + table.drawing.markup + "</div>"};
  const bool many = fleet.records.size() > 1;
  Section section{"Which timer to believe",
                  {Text{recommendation_among(all, many ? " in every record" : "")}, table}};
  if (many && !all.front().best) {
    section.blocks.emplace_back(
        Text{"Each check counts by its worst verdict in any record, so a single GPU can decide "
             "these ratings. Report one host's records to rate its timers.",
             Tone::faint});
  }
  return section;
}

}  // namespace gputime
