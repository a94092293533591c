#include "trace/output/trace_report.hpp"

#include "trace/output/report_sections.hpp"

namespace gputime::trace {
namespace {

/// JSON has all of them.
constexpr std::size_t findings_shown = 20;
constexpr std::size_t processes_shown = 8;

std::string label_of(const Process& process) {
  return fmt::format("{} ({})", process.program, process.pid);
}

/// The findings in groups: each with the smaller ones of its kind in other processes. The workers
/// of one job mostly have the same, which would crowd out the rest.
std::vector<std::vector<const Finding*>> shared_findings(const std::vector<Finding>& findings) {
  using Kind = std::tuple<std::string_view, std::string, std::optional<AccountPart>, std::string>;
  std::map<std::pair<Kind, const Process*>, int> repeats;
  std::map<std::pair<Kind, int>, std::size_t> places;
  std::vector<std::vector<const Finding*>> groups;
  for (const Finding& each : findings) {
    const Kind kind{each.id, each.subject, each.part, each.remedy};
    // "also in" gives only a time, so a finding that has none, such as a failed call, stays apart.
    const std::size_t place =
        each.explained > TraceTime{} && each.process != nullptr
            ? places.try_emplace({kind, repeats[{kind, each.process}]++}, groups.size())
                  .first->second
            : groups.size();
    (place == groups.size() ? groups.emplace_back() : groups[place]).push_back(&each);
  }
  return groups;
}

Section findings_section(std::string title, const std::vector<Finding>& findings, Tone tone,
                         bool ranked, bool one_process) {
  Section section{std::move(title)};
  const auto shared = shared_findings(findings);
  std::size_t number = 0;
  for (const auto& group : leading(shared, findings_shown)) {
    const Finding* const finding = group.front();
    Facts facts;
    if (!one_process && finding->process != nullptr) {
      facts.entries.emplace_back("process", label_of(*finding->process));
    }
    const auto elsewhere = mapped(std::span{group}.subspan(1), [](const Finding* other) {
      return label_of(*other->process) + ": " + format_time(other->explained);
    });
    if (!elsewhere.empty()) {
      facts.entries.emplace_back("also in", first_few(elsewhere, processes_shown));
    }
    append(facts.entries, {{"evidence", finding->evidence}, {"remedy", finding->remedy}});
    const std::string rank = ranked ? fmt::format("{}. ", ++number) : "";
    append(section.blocks, {Subheading{{rank + finding->headline, tone}}, facts});
  }
  note_left_out(section, shared.size(), findings_shown, "--format json");
  return section;
}

std::string summary_of(const Trace& trace, const std::vector<Profile>& profiles,
                       const TraceFindings& findings) {
  std::string text = "no finding";
  const auto busiest = std::ranges::max_element(profiles, {}, &Profile::gpu_busy);
  if (!findings.warnings.empty()) {
    text = findings.warnings.front().headline;
    text.pop_back();
  } else if (busiest != profiles.end() && busiest->gpu_busy > TraceTime{}) {
    text = fmt::format("{}the GPU is busy for {}, and of its work {}",
                       findings.missing.empty() ? "no finding; " : "",
                       time_and_share(*busiest, busy_time(busiest->account.steady)),
                       busiest_work(*busiest, 1));
  } else if (!findings.missing.empty()) {
    text = "no GPU work";
  }
  if (const Item program = program_item("", trace.ending); program.status != ExitCode::pass) {
    text += "; " + program.cause.text;
  }
  text += trace.survivors.empty() ? "" : "; some processes outlived the program";
  return findings.missing.empty() ? text : text + "; see what is missing";
}

}  // namespace

PlainReport trace_report(const Trace& trace) {
  const std::vector<Profile> profiles(trace.processes.begin(), trace.processes.end());
  const TraceFindings findings = explain(trace, profiles);
  const bool alone = profiles.size() <= 1;
  ReportParts report{
      .kind = {"trace_summary", {"pid", "range", "calls", "mean_ns", "min_ns", "max_ns"}},
      .items = {program_item(trace.command, trace.ending)},
      .document = {.title = "Trace of " + trace.command,
                   .summary = summary_of(trace, profiles, findings),
                   .sections = {findings_section("What is missing", findings.missing, Tone::bad,
                                                 false, alone)}},
      .tables = {{"command", trace.command}, {"ending", trace.ending}}};
  add_exports(profiles, findings, report);
  Document& document = report.document;
  document.banner = worst_status(report.items) == ExitCode::pass
                        ? Text{"TRACED"}
                        : Text{"INCOMPLETE", Tone::doubtful};
  // A program that only called NVTX also starts a trace.
  const auto used_cuda = [](const Process& each) {
    return each.has_records() || !each.contexts.empty();
  };
  if (findings.missing.empty() && std::ranges::none_of(trace.processes, used_cuda)) {
    document.banner = {"NOTHING TRACED", Tone::doubtful};
    document.summary = "the program never used CUDA, or found no driver";
    report.items.push_back({.kind = "missing",
                            .id = "no_cuda",
                            .status = ExitCode::unfinished,
                            .cause = {.summary = document.summary}});
  }
  if (!trace.ending.empty()) {
    document.context.emplace_back(fmt::format("The program {}.", trace.ending), Tone::faint);
  }
  std::vector<Section> later{
      findings_section("Findings", findings.warnings, Tone::doubtful, true, alone),
      findings_section("Notes", findings.notes, Tone::plain, false, alone)};
  for (const Profile& profile : profiles) {
    const std::string suffix = alone ? "" : " in " + label_of(*profile.process);
    append(document.sections, {steps_section(profile, suffix), account_section(profile, suffix)});
    if (!profile.steps) {
      std::swap(document.sections.back(), *(document.sections.end() - 2));
    }
    append(later, table_sections(profile, suffix));
  }
  append(document.sections, std::move(later));
  return report;
}

}  // namespace gputime::trace
