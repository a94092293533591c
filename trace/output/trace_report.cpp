#include "trace/output/trace_report.hpp"

#include <fmt/format.h>

#include <map>

#include "trace/analysis/trace_phrases.hpp"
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
    facts.entries.insert(facts.entries.end(),
                         {{"evidence", finding->evidence}, {"remedy", finding->remedy}});
    const std::string rank = ranked ? fmt::format("{}. ", ++number) : "";
    section.blocks.insert(section.blocks.end(),
                          {Subheading{{rank + finding->headline, tone}}, facts});
  }
  note_left_out(section, shared.size(), findings_shown, "--format json");
  return section;
}

}  // namespace

TraceReport::TraceReport(const Trace& trace)
    : trace_(&trace),
      profiles_(trace.processes.begin(), trace.processes.end()),
      findings_(explain(trace, profiles_)) {}

bool TraceReport::used_cuda() const {
  return std::ranges::any_of(trace_->processes, [](const Process& process) {
    return process.has_records() || !process.contexts.empty();
  });
}

std::string TraceReport::summary() const {
  if (!used_cuda() && findings_.missing.empty()) {
    return "the program never used CUDA, or found no driver";
  }
  std::uint64_t kernels = 0;
  for (const Profile& profile : profiles_) {
    kernels += profile.kernels;
  }
  const std::size_t warnings = shared_findings(findings_.warnings).size();
  std::string text = counted(kernels, "kernel");
  if (warnings > 0 || findings_.missing.empty()) {
    text += ", " + (warnings == 0 ? "no finding" : counted(warnings, "finding"));
  }
  if (const Item program = program_item(trace_->command, trace_->ending);
      program.status != ExitCode::pass) {
    text += "; " + program.cause.text;
  }
  if (!trace_->survivors.empty()) {
    text += "; some processes outlived the program";
  }
  return findings_.missing.empty() ? text : text + "; see what is missing";
}

Document TraceReport::document() const {
  const bool alone = profiles_.size() <= 1;
  Document document{.title = "Trace of " + trace_->command,
                    .code = exit_code(),
                    .banner = {"TRACED"},
                    .summary = summary(),
                    .sections = {findings_section("What is missing", findings_.missing, Tone::bad,
                                                  false, alone)}};
  if (document.code != ExitCode::pass) {
    const bool nothing = !used_cuda() && findings_.missing.empty();
    document.banner = {nothing ? "NOTHING TRACED" : "INCOMPLETE", Tone::doubtful};
  }
  if (!trace_->ending.empty()) {
    document.context.emplace_back(fmt::format("The program {}.", trace_->ending), Tone::faint);
  }
  const auto suffix = [&](const Profile& profile) {
    return alone ? "" : " in " + label_of(*profile.process);
  };
  std::vector<Section>& sections = document.sections;
  for (const Profile& profile : profiles_) {
    sections.push_back(account_section(profile, suffix(profile)));
    sections.push_back(steps_section(profile, suffix(profile)));
  }
  sections.push_back(findings_section("Findings", findings_.warnings, Tone::doubtful, true, alone));
  sections.push_back(findings_section("Notes", findings_.notes, Tone::plain, false, alone));
  for (const Profile& profile : profiles_) {
    append(sections, table_sections(profile, suffix(profile)));
  }
  return document;
}

}  // namespace gputime::trace
