#include "reports/compare/comparison_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "reports/common/phrases.hpp"
#include "reports/common/problem_sections.hpp"
#include "reports/common/triage_report.hpp"
#include "reports/document/charts/charts.hpp"

namespace gputime::comparing {
namespace {

std::string describe(const RunSet& set) {
  if (set.runs.size() == 1) {
    const JudgedRecord& only = set.fleet.records.front();
    return fmt::format("{}{}driver {}, {}, {}", only.path, only.path.empty() ? "" : ", ",
                       only.record.software.whole_driver(), name(only.record.level),
                       only.record.started);
  }
  std::set<std::string> drivers;
  for (const JudgedRecord& judged : set.fleet.records) {
    drivers.insert(judged.record.software.whole_driver());
  }
  return fmt::format("{} of {}{}{}", counted(set.runs.size(), "record"),
                     counted(set.fleet.gpus().size(), "GPU"), drivers.empty() ? "" : ", driver ",
                     first_few({drivers.begin(), drivers.end()}, 4));
}

std::string title_of(const Comparison& comparison) {
  if (comparison.gpus.size() != 1) {
    return "OLD against NEW on " + counted(comparison.gpus.size(), "GPU");
  }
  return "OLD against NEW: " + gputime::title_of(comparison.gpus.front().record());
}

/// Whether all that fails in NEW failed in OLD as well.
bool only_fails_as_before(const GpuComparison& gpu) {
  return std::cmp_equal(std::ranges::count(gpu.concerns, ExitCode::violation, &Item::status),
                        gpu.still_failing);
}

std::string finding_of(const GpuComparison& gpu) {
  if (gpu.code == ExitCode::violation) {
    return only_fails_as_before(gpu) ? "NEW fails required checks, as OLD did" : "a regression";
  }
  return gpu.code == ExitCode::pass
             ? "no regression"
             : std::ranges::find(gpu.concerns, gpu.code, &Item::status)->cause.summary +
                   ", so a regression is not ruled out";
}

std::string summary_of(const GpuComparison& gpu) {
  if (gpu.pairing == Pairing::side_by_side) {
    return fmt::format("different GPU models, so their costs are only shown side by side{}",
                       gpu.code == ExitCode::pass ? "" : "; NEW does not pass its checks");
  }
  if (gpu.pairing != Pairing::compared) {
    return "nothing to compare with";
  }
  const auto changed = std::ranges::count_if(gpu.verdicts, [](const VerdictChange& change) {
    return change.before != nullptr && verdict_name(change.before) != verdict_name(change.after);
  });
  const auto added = std::ranges::count(gpu.verdicts, nullptr, &VerdictChange::before);
  const std::string of_costs =
      gpu.cost_changes.empty()
          ? "no cost could be compared"
          : fmt::format("{} of {} rose beyond their threshold",
                        std::ranges::count(gpu.cost_changes, Change::slower, &CostChange::verdict),
                        counted(gpu.cost_changes.size(), "cost"));
  return fmt::format("{}; {}{} changed, and {}", finding_of(gpu),
                     added == 0 ? "" : counted(added, "new check") + ", ",
                     counted(changed, "verdict"), of_costs);
}

std::string state_of(const GpuComparison& gpu) {
  switch (gpu.pairing) {
    case Pairing::side_by_side:
      return gpu.code == ExitCode::pass ? "of another model" : "of another model and not passing";
    case Pairing::missing:
      return "missing from NEW";
    case Pairing::added:
      return gpu.code == ExitCode::pass ? "only in NEW" : "only in NEW and not passing";
    case Pairing::compared:
      break;
  }
  if (gpu.code == ExitCode::violation) {
    return only_fails_as_before(gpu) ? "failing as before" : "regressed";
  }
  return gpu.code == ExitCode::pass ? "without regression" : status_word(gpu.code);
}

Section overview(const Comparison& comparison) {
  if (comparison.gpus.size() < 2) {
    return {};
  }
  auto items = mapped(comparison.gpus, [](const GpuComparison& gpu) {
    return Text{place_of(gpu.record()) + ": " + state_of(gpu), tone_of(gpu.code)};
  });
  return {"GPUs", {Text{counted(items.size(), "GPU"), Tone::plain, tiles(items)}}, false, false};
}

std::string describe(const NotableChange& largest) {
  const Difference& found = *largest.difference;
  return fmt::format(
      "largest change: {} {}{}", largest.cost->id, format_change(std::expm1(found.rise.value)),
      found.verdict == Change::same ? fmt::format(" (it would have to be {} to count as slower)",
                                                  format_change(std::expm1(found.detectable())))
                                    : "");
}

}  // namespace

std::string ComparisonReport::summary() const {
  std::vector<std::string> parts;
  if (const std::size_t bad = comparison_.bad_inputs().size(); bad > 0) {
    parts.push_back(counted(bad, "input") + " could not be used");
  }
  const auto lead = std::ssize(parts);
  if (comparison_.gpus.size() == 1) {
    parts.push_back(summary_of(comparison_.gpus.front()));
  } else if (!comparison_.gpus.empty()) {
    std::map<std::pair<Tone, std::string>, std::size_t, std::greater<>> tally;
    for (const GpuComparison& gpu : comparison_.gpus) {
      ++tally[{tone_of(gpu.code), state_of(gpu)}];
    }
    const auto counts = mapped(tally, [](const auto& each) {
      const auto& [state, count] = each;
      return fmt::format("{} {}", count, state.second);
    });
    parts.push_back(fmt::format("{} GPUs: {}", comparison_.gpus.size(), fmt::join(counts, ", ")));
  }
  // The cause of the exit code comes first.
  const bool regressed = comparison_.exit_code() == ExitCode::violation;
  const auto add_gap = [&](const char* gap) {
    parts.emplace(regressed ? parts.end() : parts.begin() + lead, gap);
  };
  if (!comparison_.after.fleet.shortfalls.empty()) {
    add_gap("NEW lacks something that is expected");
  }
  if (comparison_.shares_no_gpu()) {
    add_gap("no GPU is on both sides (to compare different cards, name two files)");
  }
  if (const auto largest = comparison_.largest_change()) {
    parts.push_back(describe(*largest));
  }
  if (comparison_.exit_code() == ExitCode::pass) {
    parts.push_back("not measured: " + comma_separated(not_measured(comparison_)));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

Document ComparisonReport::document() const {
  List noticed;
  for (const HostFinding& notice : comparison_.notices()) {
    noticed.items.emplace_back(comparison_.gpus.size() > 1 ? notice.describe() : notice.message,
                               Tone::doubtful);
  }
  std::vector<HostGroup> groups = comparison_.host_groups();
  const auto has_direct_advice = [](const HostGroup& group) {
    return group.remedy != Remedy::none || !group.files.empty();
  };
  if (comparison_.gpus.size() < 2 && groups.size() < 2 &&
      std::ranges::none_of(groups, has_direct_advice)) {
    groups.clear();
  }
  if (comparison_.shares_no_gpu()) {
    // Another run of the same cards would pair none either.
    std::erase_if(groups, [](const HostGroup& group) { return group.action != Action::drain; });
  }
  Document document{
      .title = title_of(comparison_),
      .code = comparison_.exit_code(),
      .summary = summary(),
      .context = {{"OLD: " + describe(comparison_.before), Tone::faint},
                  {"NEW: " + describe(comparison_.after), Tone::faint}},
      .sections = {section::triage(groups), section::bad_inputs(comparison_.bad_inputs()),
                   overview(comparison_), section::shortfalls(comparison_.after.fleet)}};
  std::ranges::move(concern_sections(comparison_), std::back_inserter(document.sections));
  document.sections.insert(document.sections.end(),
                           {listed("Overrides and warnings", std::move(noticed)),
                            setup_section(comparison_), verdicts_section(comparison_)});
  if (const Text covered = sensitivity_line(comparison_); !covered.text.empty()) {
    document.context.push_back(covered);
  }
  std::ranges::move(cost_sections(comparison_), std::back_inserter(document.sections));
  append(document.sections, {section::outliers(comparison_.after.fleet),
                             section::superseded(comparison_.after.fleet)});
  std::ranges::move(
      section::by_host(groups,
                       [&](const std::string& host) { return host_evidence(comparison_, host); }),
      std::back_inserter(document.sections));
  return document;
}

}  // namespace gputime::comparing
