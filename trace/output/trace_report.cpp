#include "trace/output/trace_report.hpp"

#include <fmt/format.h>

#include "trace/analysis/trace_phrases.hpp"

namespace gputime::trace {
namespace {

// These limits apply to the formats that people read. JSON and CSV have every row.
constexpr std::size_t overall_rows = 20;
constexpr std::size_t range_rows = 6;
constexpr std::size_t ranges_shown = 10;
constexpr std::size_t findings_shown = 20;

std::string in_bytes(std::uint64_t bytes) {
  auto size = static_cast<double>(bytes);
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (size < 1024) {
      return fmt::format("{:.4g} {}", size, unit);
    }
    size /= 1024;
  }
  return fmt::format("{:.4g} TiB", size);
}

/// Leaves out the trailing dimensions that are 1.
std::string dimensions(const std::array<std::uint32_t, 3>& size) {
  if (size[2] != 1) {
    return fmt::format("{}×{}×{}", size[0], size[1], size[2]);
  }
  return size[1] == 1 ? std::to_string(size[0]) : fmt::format("{}×{}", size[0], size[1]);
}

std::string label_of(const Process& process) {
  return fmt::format("{} ({})", process.program, process.pid);
}

void add_table(Section& section, const Profile& profile, const SummaryTable& totals, bool of_gpu,
               std::size_t most) {
  if (totals.rows.empty()) {
    return;
  }
  Table table{of_gpu ? "rrrrrrrrrl" : "rrrrrrl", {"share", "total", "calls", "mean", "min", "max"}};
  if (of_gpu) {
    table.header.insert(table.header.end(), {"grid", "block", "regs"});
  }
  table.header.emplace_back(of_gpu ? "GPU activity" : "API call");

  const auto listed = leading(totals.rows, most);
  TraceTime rest = totals.total;
  bool varied = false;
  for (const SummaryRow& row : listed) {
    std::vector<Text> cells{
        percent(row.total, totals.total), format_time(row.total), std::to_string(row.count),
        format_time(row.mean()),          format_time(row.min),   format_time(row.max)};
    if (of_gpu && row.longest->is_kernel) {
      const KernelShape& shape = row.longest->shape;
      cells.insert(cells.end(), {(row.shape_varies ? "*" : "") + dimensions(shape.grid),
                                 dimensions(shape.block), std::to_string(shape.registers)});
    }
    cells.resize(table.header.size() - 1);
    cells.emplace_back(profile.name(row), Tone::code);
    table.rows.push_back(std::move(cells));
    rest -= row.total;
    varied = varied || row.shape_varies;
  }
  if (const std::size_t more = totals.rows.size() - listed.size(); more > 0) {
    std::vector<Text> cells{percent(rest, totals.total), format_time(rest)};
    cells.resize(table.header.size() - 1);
    cells.push_back(and_more(more));
    table.rows.push_back(std::move(cells));
  }
  section.blocks.insert(section.blocks.end(), {Text{}, std::move(table)});
  if (varied) {
    section.blocks.emplace_back(Text{
        "* Launches differ in grid, block or registers. The longest one is shown.", Tone::faint});
  }
}

Section tables_section(std::string title, std::string lead, const Profile& profile,
                       const SummaryTables& tables, std::size_t most) {
  Section section{std::move(title), {Text{std::move(lead)}}};
  add_table(section, profile, tables.work, true, most);
  add_table(section, profile, tables.calls, false, most);
  return section;
}

Section memory_section(const Profile& profile, const std::string& suffix) {
  if (profile.memory.empty()) {
    return {};
  }
  Table table{"rrrr", {"GPU", "allocated", "in use from pools", "reserved by pools"}};
  for (const auto& [device, peaks] : profile.memory) {
    table.rows.push_back({std::to_string(device), in_bytes(peaks.allocated),
                          in_bytes(peaks.pool_used), in_bytes(peaks.pool_reserved)});
  }
  return {"Peak memory" + suffix, {table}};
}

void add_process(Document& document, const Profile& profile, bool alone) {
  const Process& process = *profile.process;
  const std::string suffix = alone ? "" : " of " + label_of(process);
  auto& sections = document.sections;
  if (!process.calls.empty() || !process.work.empty()) {
    sections.push_back(tables_section(
        "Overall" + suffix,
        fmt::format("{} traced{}, {} of it with the GPU busy", format_time(profile.span),
                    process.serial ? " serially" : "", format_time(profile.gpu_busy)),
        profile, profile.tables, overall_rows));
  }
  const auto& ranges = profile.ranges.longest;
  const auto listed = leading(ranges, ranges_shown);
  for (const RangeSummary& range : listed) {
    std::string lead =
        fmt::format("{}: {} on the host, {} of GPU work launched", counted(range.count, "range"),
                    format_time(range.host), format_time(range.tables.work.total));
    if (range.helper_thread_work > TraceTime{}) {
      lead += fmt::format(". In that time, threads without ranges launched another {} of GPU work.",
                          format_time(range.helper_thread_work));
    }
    sections.push_back(tables_section(fmt::format("Range \"{}\"{}", profile.name(range), suffix),
                                      std::move(lead), profile, range.tables, range_rows));
  }
  if (const std::size_t more = ranges.size() - listed.size() + profile.ranges.left_out; more > 0) {
    sections.push_back(
        {"Other ranges" + suffix,
         {Text{fmt::format(
             "{} not shown. --format json has the {} longest, and --format chrome has all of them.",
             counted(more, "label"), ranges.size())}}});
  }
  sections.push_back(memory_section(profile, suffix));
}

Section findings_section(std::string title, const std::vector<Finding>& findings, Tone tone,
                         bool ranked, bool one_process) {
  Section section{std::move(title)};
  std::size_t number = 0;
  for (const Finding& finding : leading(findings, findings_shown)) {
    Facts facts;
    if (!one_process && finding.process != nullptr) {
      facts.entries.emplace_back("process", label_of(*finding.process));
    }
    facts.entries.insert(facts.entries.end(),
                         {{"evidence", finding.evidence}, {"remedy", finding.remedy}});
    const std::string rank = ranked ? fmt::format("{}. ", ++number) : "";
    section.blocks.insert(section.blocks.end(),
                          {Subheading{{rank + finding.headline, tone}}, facts});
  }
  note_left_out(section, findings.size(), findings_shown, "--format json");
  return section;
}

}  // namespace

TraceReport::TraceReport(const Trace& trace)
    : trace_(&trace),
      profiles_(trace.processes.begin(), trace.processes.end()),
      findings_(explain(trace, profiles_)) {}

bool TraceReport::used_cuda() const {
  return std::ranges::any_of(trace_->processes, [](const Process& process) {
    return !process.calls.empty() || !process.work.empty() || !process.contexts.empty();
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
  const std::size_t warnings = findings_.warnings.size();
  std::string text = counted(kernels, "kernel");
  if (warnings > 0 || findings_.missing.empty()) {
    text += ", " + (warnings == 0 ? "no warning" : counted(warnings, "finding"));
  }
  return findings_.missing.empty() ? text : text + "; see what is missing";
}

Document TraceReport::document() const {
  const bool alone = profiles_.size() <= 1;
  Document document{
      .title = "Trace of " + trace_->command,
      .code = ExitCode::pass,
      .banner = {"TRACED"},
      .summary = summary(),
      .sections = {findings_section("What is missing", findings_.missing, Tone::bad, false, alone),
                   findings_section("Findings", findings_.warnings, Tone::doubtful, true, alone),
                   findings_section("Notes", findings_.notes, Tone::plain, false, alone)}};
  if (!findings_.missing.empty()) {
    document.banner = {"INCOMPLETE", Tone::doubtful};
  } else if (!used_cuda()) {
    document.banner = {"NOTHING TRACED", Tone::doubtful};
  }
  if (!trace_->ending.empty()) {
    document.context.emplace_back(fmt::format("The program {}.", trace_->ending), Tone::faint);
  }
  for (const Profile& profile : profiles_) {
    add_process(document, profile, alone);
  }
  return document;
}

}  // namespace gputime::trace
