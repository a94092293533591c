#include "trace/output/trace_comparison.hpp"

#include <nlohmann/json.hpp>

#include <functional>

#include "reports/common/json_parts.hpp"
#include "reports/common/phrases.hpp"
#include "trace/analysis/trace_phrases.hpp"
#include "trace/output/account_drawings.hpp"
#include "trace/output/report_sections.hpp"
#include "trace/output/trace_report.hpp"

namespace gputime::trace {
namespace {

/// JSON and CSV have every row.
constexpr std::size_t activities_shown = 20;

std::string signed_time(TraceTime change) {
  return signed_duration(static_cast<double>(change.count()));
}

std::string from_to(TraceTime before, TraceTime after) {
  return fmt::format("from {} to {}{}", format_time(before), format_time(after),
                     before > TraceTime{} ? " (" + format_change(after / before - 1) + ")" : "");
}

std::string mean_of(const TraceTotals::Activity& activity) {
  return activity.calls == 0 ? "-"
                             : format_time(activity.total / static_cast<double>(activity.calls));
}

Json side_json(const TraceTotals& side) {
  return {{"command", side.command},
          {"ending", side.ending},
          {"serial", side.serial},
          {"missing", side.missing},
          {"total_ns", side.account.total().count()},
          {"median_step_ns", side.median_step ? Json(side.median_step->count()) : Json{}}};
}

}  // namespace

TraceComparisonReport::TraceComparisonReport(TraceTotals before, TraceTotals after)
    : before_(std::move(before)), after_(std::move(after)) {
  for (const auto& [part, name, words] : account_parts) {
    parts_.push_back({std::string{name},
                      std::string{words},
                      {.total = before_.account[part]},
                      {.total = after_.account[part]}});
  }
  std::map<std::string, Move> by_name;
  for (const auto& [side, place] : {std::pair{&before_, &Move::before}, {&after_, &Move::after}}) {
    for (const auto& [name, activity] : side->activities) {
      Move& move = by_name[name];
      move.name = name;
      move.shown = activity.short_name;
      move.*place = activity;
    }
  }
  for (auto& [name, move] : by_name) {
    activities_.push_back(std::move(move));
  }
  for (std::vector<Move>* moves : {&parts_, &activities_}) {
    std::ranges::stable_sort(*moves, std::greater{},
                             [](const Move& move) { return std::chrono::abs(move.change()); });
  }
}

std::string TraceComparisonReport::summary() const {
  const Move& most = parts_.front();
  return fmt::format(
      "the traced time went {}{}", from_to(before_.account.total(), after_.account.total()),
      most.change() == TraceTime{}
          ? ", and no part moved"
          : fmt::format("; \"{}\" moved most, by {}", most.shown, signed_time(most.change())));
}

Document TraceComparisonReport::document() const {
  Document document{
      .title = fmt::format("Trace of {}, then of {}", before_.command, after_.command),
      .code = exit_code(),
      .banner = exit_code() == ExitCode::pass ? Text{"COMPARED"} : Text{},
      .summary = summary(),
      .context = {{"Each side is a single run, so a small change may be noise.", Tone::faint}}};
  for (const Item& item : items()) {
    if (item.status != ExitCode::pass) {
      document.context.emplace_back(item.subject.name + ": " + item.cause.text, Tone::bad);
    }
  }
  if (before_.serial != after_.serial) {
    document.context.emplace_back(
        fmt::format("Only {} was traced with --serial, which changes kernel times and overlap.",
                    before_.serial ? "OLD" : "NEW"),
        Tone::doubtful);
  }
  if (before_.median_step && after_.median_step) {
    document.context.emplace_back(fmt::format("The median step went {}.",
                                              from_to(*before_.median_step, *after_.median_step)));
  }

  Table parts{"rrrl", {"change", "old", "new", "part"}};
  for (const Move& move : parts_) {
    if (const auto part = value_named(account_parts, move.name);
        part && move.before.total + move.after.total > TraceTime{}) {
      parts.rows.push_back({signed_time(move.change()), format_time(move.before.total),
                            format_time(move.after.total), part_cell(*part)});
    }
  }
  const Charts bars{{{"OLD", format_time(before_.account.total()), account_bar(before_.account)},
                     {"NEW", format_time(after_.account.total()), account_bar(after_.account)}}};
  document.sections.push_back({"Account", {bars, std::move(parts)}});

  Table activities{
      "rrrrrrrl",
      {"change", "old", "new", "old calls", "new calls", "old mean", "new mean", "GPU activity"}};
  for (const Move& move : leading(activities_, activities_shown)) {
    activities.rows.push_back({signed_time(move.change()), format_time(move.before.total),
                               format_time(move.after.total), std::to_string(move.before.calls),
                               std::to_string(move.after.calls), mean_of(move.before),
                               mean_of(move.after), name_cell(move.shown, move.name)});
  }
  document.sections.push_back({"GPU activities", {std::move(activities)}});
  note_left_out(document.sections.back(), activities_.size(), activities_shown);
  return document;
}

Item TraceComparisonReport::Move::item(bool is_activity) const {
  Item item{.kind = is_activity ? "gpu_activities" : "account",
            .id = name,
            .unit = Unit::nanoseconds,
            .figure = Estimate::exact(change().count())};
  item.add("old_ns", before.total.count()).add("new_ns", after.total.count());
  return is_activity ? item.add("old_calls", before.calls).add("new_calls", after.calls) : item;
}

std::vector<Item> TraceComparisonReport::items() const {
  std::vector<Item> items;
  for (const auto& [label, side] : {std::pair{"OLD", &before_}, {"NEW", &after_}}) {
    items.push_back(program_item(label, side->ending));
    for (const std::string& gap : side->missing) {
      items.push_back({.kind = "missing",
                       .subject = {.name = label},
                       .status = ExitCode::unfinished,
                       .cause = {.summary = gap}});
    }
  }
  return items;
}

void TraceComparisonReport::all_items(const ItemSink& sink) const {
  Report::all_items(sink);
  for (const std::vector<Move>* moves : {&parts_, &activities_}) {
    for (const Move& move : *moves) {
      sink(move.item(moves == &activities_));
    }
  }
}

void TraceComparisonReport::tables(JsonLines& json) const {
  json.add({{"old", side_json(before_)}, {"new", side_json(after_)}});
  for (const std::vector<Move>* moves : {&parts_, &activities_}) {
    const bool of_activities = moves == &activities_;
    json.list(of_activities ? "gpu_activities" : "account", *moves, [&](const Move& move) {
      Json row = {{"name", move.name}, {"change_ns", move.change().count()}};
      row.update(extras_json(move.item(of_activities)));
      return row;
    });
  }
}

}  // namespace gputime::trace
