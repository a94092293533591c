#include <nlohmann/json.hpp>

#include "reports/common/phrases.hpp"
#include "trace/analysis/reader.hpp"
#include "trace/output/report_sections.hpp"
#include "trace/output/trace_report.hpp"

namespace gputime::trace {
namespace {

/// JSON and CSV have every row.
constexpr std::size_t activities_shown = 20;

/// What `compare` needs of a trace, added up over its processes. It does not refer to the trace, so
/// only one trace at a time has to be in memory.
struct TraceTotals {
  struct Activity {
    std::string short_name;
    TraceTime total{};
    std::uint64_t calls = 0;
  };

  std::string command;
  std::string ending;
  /// Whether some process ran its kernels one at a time.
  bool serial = false;
  bool from_pytorch = false;
  /// A sentence for each thing that the trace lacks.
  std::vector<std::string> missing;
  PartTimes account;
  /// Of the first process that has steps.
  std::optional<LoopSteps> steps;
  /// The key is the whole name.
  std::map<std::string, Activity> activities;
};

TraceTotals totals_of(const Trace& trace) {
  const std::vector<Profile> profiles(trace.processes.begin(), trace.processes.end());
  TraceTotals totals{.command = trace.command, .ending = trace.ending};
  totals.missing = mapped(find_missing(trace, profiles).missing, &Finding::headline);
  for (const Profile& profile : profiles) {
    totals.serial = totals.serial || profile.process->serial;
    totals.from_pytorch = profile.process->from_pytorch;
    totals.account += profile.account.whole;
    totals.steps = totals.steps ? totals.steps : profile.steps;
    for (const SummaryRow& row : profile.tables.work.rows) {
      TraceTotals::Activity& activity = totals.activities[profile.process->names[row.name]];
      activity = {profile.name(row), activity.total + row.total, activity.calls + row.count};
    }
  }
  if (totals.missing.empty() && totals.account.total() == TraceTime{}) {
    totals.missing.emplace_back("The program never used CUDA, or found no driver.");
  }
  return totals;
}

struct Move {
  /// A part's key, or a kernel's whole name.
  std::string name;
  Text shown;
  TraceTotals::Activity before;
  TraceTotals::Activity after;

  [[nodiscard]] TraceTime change() const { return after.total - before.total; }
};

std::string from_to(TraceTime before, TraceTime after) {
  return fmt::format("from {} to {}{}", before, after,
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
          {"mean_step_ns", side.steps ? Json(side.steps->mean.total().count()) : Json{}},
          {"median_step_ns", side.steps ? Json(side.steps->median.parts.total().count()) : Json{}}};
}

std::vector<Move> moves_of_activities(const TraceTotals& before, const TraceTotals& after) {
  std::map<std::string, Move> by_name;
  for (const auto& [side, place] : {std::pair{&before, &Move::before}, {&after, &Move::after}}) {
    for (const auto& [name, activity] : side->activities) {
      Move& move = by_name.try_emplace(name, Move{name}).first->second;
      move.shown = name_cell(activity.short_name, name);
      move.*place = activity;
    }
  }
  return mapped(by_name, mapped_value);
}

/// Sorts the moves, the largest first, adds them to JSON and CSV, and returns their table. Only a
/// GPU activity has calls.
Table add_moves(std::vector<Move>& moves, bool with_calls, ReportParts& report) {
  std::ranges::stable_sort(moves, std::greater{},
                           [](const Move& move) { return std::chrono::abs(move.change()); });
  const char* const kind = with_calls ? "gpu_activities" : "account";
  Json& list = report.tables[kind] = Json::array();
  Table table = with_calls ? Table{"rrrrrrrl",
                                   {"change", "old", "new", "old calls", "new calls", "old mean",
                                    "new mean", "GPU activity"}}
                           : Table{"rrrl", {"change", "old", "new", "part"}};
  for (const Move& move : moves) {
    const auto& [name, shown, before, after] = move;
    Item& item =
        report.details.emplace_back(Item{.kind = kind, .id = name}).set_ns(move.change().count());
    item.add("old_ns", before.total.count()).add("new_ns", after.total.count());
    std::vector<Text> row{signed_duration(move.change().count()), format_time(before.total),
                          format_time(after.total)};
    if (with_calls) {
      item.add("old_calls", before.calls).add("new_calls", after.calls);
      append(row, {std::to_string(before.calls), std::to_string(after.calls), mean_of(before),
                   mean_of(after)});
    }
    list.emplace_back(Json{{"name", name}, {"change_ns", move.change().count()}})
        .update(extras_json(item));
    if (with_calls ? table.rows.size() < activities_shown
                   : before.total + after.total > TraceTime{}) {
      table.rows.emplace_back(std::move(row)).push_back(shown);
    }
  }
  return table;
}

void add_side(const char* label, const TraceTotals& side, ReportParts& report) {
  std::vector<Item> items{program_item(label, side.ending)};
  for (const std::string& gap : side.missing) {
    items.push_back({"missing", {.name = label}, "", ExitCode::unfinished});
    items.back().cause = {.summary = gap};
  }
  for (const Item& item : items) {
    if (item.status != ExitCode::pass) {
      report.document.context.emplace_back(label + (": " + item.cause.text), Tone::bad);
      report.document.banner = {};
    }
  }
  if (items.front().status != ExitCode::pass) {
    report.document.summary += fmt::format("in {}, {}; ", label, items.front().cause.text);
  }
  append(report.items, items);
}

}  // namespace

PlainReport comparison_report(const std::filesystem::path& old_file,
                              const std::filesystem::path& new_file) {
  const TraceTotals before = totals_of(load_trace(old_file));
  const TraceTotals after = totals_of(load_trace(new_file));
  ReportParts report{
      .kind = {"trace_comparison", {"old_ns", "new_ns", "old_calls", "new_calls"}},
      .document = {.title = fmt::format("Trace of {}, then of {}", before.command, after.command),
                   .banner = "COMPARED",
                   .context = {{"Each side is a single run, so a small change may be noise.",
                                Tone::faint}}},
      .tables = {{"old", side_json(before)}, {"new", side_json(after)}}};
  add_side("OLD", before, report);
  add_side("NEW", after, report);
  Document& document = report.document;
  if (before.serial != after.serial) {
    document.context.emplace_back(
        fmt::format("Only {} was traced with --serial, which changes kernel times and overlap.",
                    before.serial ? "OLD" : "NEW"),
        Tone::doubtful);
  }
  if (before.from_pytorch != after.from_pytorch) {
    document.context.emplace_back(
        "Only one side is from PyTorch's profiler, which slows the host more.", Tone::doubtful);
  }
  if (before.steps && after.steps) {
    document.context.emplace_back(
        fmt::format("The mean step went {}, and the median {}. There are {} and {} steps.",
                    from_to(before.steps->mean.total(), after.steps->mean.total()),
                    from_to(before.steps->median.parts.total(), after.steps->median.parts.total()),
                    before.steps->count, after.steps->count));
  }

  std::vector<Move> parts = mapped(account_parts, [&](const AccountPartName& part) {
    return Move{std::string{part.name},
                part_cell(part.value),
                {.total = before.account[part.value]},
                {.total = after.account[part.value]}};
  });
  const Charts bars{{{"OLD", format_time(before.account.total()), account_bar(before.account)},
                     {"NEW", format_time(after.account.total()), account_bar(after.account)}}};
  std::vector<Move> activities = moves_of_activities(before, after);
  document.sections = {{"Account", {bars, add_moves(parts, false, report)}},
                       {"GPU activities", {add_moves(activities, true, report)}}};
  note_left_out(document.sections.back(), activities.size(), activities_shown);

  const Move& most = parts.front();
  document.summary += fmt::format(
      "the traced time went {}{}", from_to(before.account.total(), after.account.total()),
      most.change() == TraceTime{} ? ", and no part moved"
                                   : fmt::format("; \"{}\" moved most, by {}", most.shown.text,
                                                 signed_duration(most.change().count())));
  return report;
}

}  // namespace gputime::trace
