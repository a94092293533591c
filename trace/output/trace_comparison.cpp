#include "trace/output/trace_comparison.hpp"

#include <nlohmann/json.hpp>

#include <functional>

#include "core/record_json.hpp"
#include "reports/common/phrases.hpp"
#include "trace/analysis/trace_phrases.hpp"
#include "trace/output/account_drawings.hpp"
#include "trace/output/report_sections.hpp"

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

ExitCode TraceComparisonReport::exit_code() const {
  return before_.missing.empty() && after_.missing.empty() ? ExitCode::pass : ExitCode::unfinished;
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
  for (const auto& [label, side] : {std::pair{"OLD", &before_}, {"NEW", &after_}}) {
    for (const std::string& gap : side->missing) {
      document.context.emplace_back(fmt::format("{}: {}", label, gap), Tone::bad);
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

void TraceComparisonReport::rows(const RowSink& sink) const {
  sink({"table", "name", "old_ns", "new_ns", "change_ns", "old_calls", "new_calls"});
  for (const TraceTotals* side : {&before_, &after_}) {
    for (const std::string& gap : side->missing) {
      sink({side == &before_ ? "old_missing" : "new_missing", gap, {}, {}, {}, {}, {}});
    }
  }
  for (const Move& move : parts_) {
    sink({"account", move.name, move.before.total.count(), move.after.total.count(),
          move.change().count(), Field{}, Field{}});
  }
  for (const Move& move : activities_) {
    sink({"gpu_activities", move.name, move.before.total.count(), move.after.total.count(),
          move.change().count(), static_cast<double>(move.before.calls),
          static_cast<double>(move.after.calls)});
  }
}

void TraceComparisonReport::json(std::ostream& out) const {
  const auto move_json = [](const Move& move) {
    return Json{{"name", move.name},
                {"old_ns", move.before.total.count()},
                {"new_ns", move.after.total.count()},
                {"change_ns", move.change().count()}};
  };
  Json json = {{"format", "gputime.trace_comparison"},
               {"format_version", comparison_format_version},
               {"tool_version", tool_version()},
               {"exit_code", static_cast<int>(exit_code())},
               {"summary", summary()},
               {"old", side_json(before_)},
               {"new", side_json(after_)},
               {"account", Json::array()},
               {"gpu_activities", Json::array()}};
  std::ranges::transform(parts_, std::back_inserter(json["account"]), move_json);
  for (const Move& move : activities_) {
    Json row = move_json(move);
    row["old_calls"] = move.before.calls;
    row["new_calls"] = move.after.calls;
    json["gpu_activities"].push_back(std::move(row));
  }
  out << dump(json, 1) << '\n';
}

}  // namespace gputime::trace
