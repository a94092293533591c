#include <nlohmann/json.hpp>

#include "core/record_json.hpp"
#include "trace/output/report_sections.hpp"

namespace gputime::trace {
namespace {

Json finding_json(const Finding& finding) {
  return {{"id", finding.id},
          {"pid", finding.process == nullptr ? Json{} : Json(finding.process->pid)},
          {"explained_ns", finding.explained.count()},
          {"part", finding.part ? Json(row_of(account_parts, *finding.part).name) : Json{}},
          {"headline", finding.headline},
          {"evidence", finding.evidence},
          {"remedy", finding.remedy}};
}

Json json_of(const Profile& profile, const SummaryTable& totals) {
  return mapped(totals.rows, [&](const SummaryRow& row) {
    Json json = {{"name", profile.process->names[row.name]},
                 {"share", totals.total > TraceTime{} ? row.total / totals.total : 0},
                 {"total_ns", row.total.count()},
                 {"calls", row.count},
                 {"mean_ns", row.mean().count()},
                 {"min_ns", row.min.count()},
                 {"max_ns", row.max.count()}};
    if (row.longest != nullptr && row.longest->is_kernel) {
      const KernelShape& shape = row.longest->shape;
      json["kernel"] = {{"short_name", profile.name(row)},
                        {"grid", shape.grid},
                        {"block", shape.block},
                        {"registers", shape.registers},
                        {"shape_varies", row.shape_varies}};
    }
    return json;
  });
}

/// Adds the tables to a process or a range.
void add_tables(Json& json, const Profile& profile, const SummaryTables& tables) {
  json["gpu_activities"] = json_of(profile, tables.work);
  json["api_calls"] = json_of(profile, tables.calls);
  json["copies"] = mapped(tables.copies, [&](const CopyRow& row) {
    const std::string_view memory = memory_name(row.host_memory);
    return Json{{"name", profile.name(row)},
                {"host_memory", memory.empty() ? Json{} : Json(memory)},
                {"calls", row.count},
                {"bytes", row.bytes},
                {"total_ns", row.total.count()},
                {"bytes_per_s", row.bytes_per_second()}};
  });
  json["failed_calls"] = mapped(tables.failures, [&](const FailureRow& row) {
    return Json{{"name", profile.name(row)},
                {"result", row.result},
                {"error", error_name(row.result)},
                {"calls", row.count}};
  });
}

Json json_of(const PartTimes& times) {
  Json json = {{"total_ns", times.total().count()}};
  for (const AccountPartName& part : account_parts) {
    json[fmt::format("{}_ns", part.name)] = times[part.value].count();
  }
  return json;
}

/// `names` has the key of each of the names that tell the sites apart.
Json json_of(const Profile& profile, std::span<const Site> sites,
             std::initializer_list<std::pair<const char*, std::optional<NameId> Place::*>> names) {
  return mapped(sites, [&](const Site& site) {
    Json json = {
        {"count", site.count}, {"total_ns", site.time.count()}, {"max_ns", site.longest.count()}};
    for (const auto& [key, member] : names) {
      const std::optional<NameId>& name = site.*member;
      json[key] = name ? Json(profile.names[*name]) : Json{};
    }
    return json;
  });
}

Json json_of(const Profile& profile, const LoopSteps& steps) {
  const auto step_json = [&](const LoopStep& step) {
    return Json{
        {"number", step.number}, {"name", profile.name(step)}, {"account", json_of(step.parts)}};
  };
  return {{"name", profile.name(steps)},
          {"from_ranges", steps.from_ranges},
          {"count", steps.count},
          {"mean", {{"account", json_of(steps.mean)}}},
          {"median", step_json(steps.median)},
          {"worst", step_json(steps.worst)},
          {"odd_count", steps.odd_count},
          {"odd", mapped(steps.odd, step_json)}};
}

Json process_json(const Profile& profile) {
  const Process& process = *profile.process;
  const auto by_code = [&](const std::vector<Site>& sites) {
    return json_of(profile, sites, {{"name", &Place::name}, {"python", &Place::frame}});
  };
  constexpr std::size_t most_lulls = 20;
  const std::vector<Site> lulls = lull_sites(profile, AccountPart::outside_cuda);
  Json json = {
      {"pid", process.pid},
      {"program", process.program},
      {"serial", process.serial},
      {"partial", !process.complete},
      {"dropped_records", process.dropped},
      {"invalid_records", process.invalid},
      {"kernels", profile.kernels},
      {"span_ns", covered(process.used_periods()).count()},
      {"gpu_busy_ns", profile.gpu_busy.count()},
      {"gpu_span_ns", profile.gpu_span.count()},
      {"gpu_sum_ns", profile.tables.work.total.count()},
      {"account", json_of(profile.account.whole)},
      {"lulls",
       json_of(profile, leading(lulls, most_lulls),
               {{"range", &Place::range}, {"after", &Place::after}, {"before", &Place::before}})},
      {"work_by_operator", by_code(work_by_code(profile))},
      {"idle_by_operator", by_code(idle_by_code(profile))},
      {"steps", profile.steps ? json_of(profile, *profile.steps) : Json{}},
      {"ranges", Json::array()},
      {"ranges_left_out", profile.ranges.left_out},
      {"peak_memory", Json::array()}};
  add_tables(json, profile, profile.tables);
  for (const RangeSummary& range : profile.ranges.longest) {
    json["ranges"].push_back({{"name", profile.name(range)},
                              {"count", range.count},
                              {"host_ns", range.host.count()},
                              {"gpu_ns", range.tables.work.total.count()},
                              {"gpu_after_end_ns", range.late_work.count()},
                              {"gpu_by_helpers_ns", range.helper_thread_work.count()},
                              {"gpu_busy_ns", range.gpu_busy.count()},
                              {"gpu_span_ns", range.gpu_span.count()},
                              {"captured_launches", range.captured_launches},
                              {"operator", range.is_operator}});
    add_tables(json["ranges"].back(), profile, range.tables);
  }
  for (const auto& [device, peaks] : profile.memory.peaks) {
    json["peak_memory"].push_back({{"device", device},
                                   {"allocated_bytes", peaks.allocated},
                                   {"pool_used_bytes", peaks.pool_used},
                                   {"pool_reserved_bytes", peaks.pool_reserved}});
  }
  return json;
}

Item finding_item(std::string_view kind, const Finding& finding) {
  Item item{.kind = kind,
            .subject = {.name = finding.subject},
            .id = std::string{finding.id},
            .cause = {.summary = finding.headline}};
  if (finding.explained > TraceTime{}) {
    item.set_ns(finding.explained.count());
  }
  if (finding.process != nullptr) {
    item.add("pid", finding.process->pid);
  }
  return item.add("evidence", finding.evidence).add("remedy", finding.remedy);
}

void add_rows(const Profile& profile, std::string_view range, const SummaryTables& tables,
              std::vector<Item>& rows) {
  for (const auto& [kind, totals] :
       {std::pair{"gpu_activities", &tables.work}, {"api_calls", &tables.calls}}) {
    for (const SummaryRow& row : totals->rows) {
      rows.push_back(Item{.kind = kind, .id = profile.process->names[row.name]}
                         .set_ns(row.total.count())
                         .add("pid", profile.process->pid)
                         .add("range", range)
                         .add("calls", row.count)
                         .add("mean_ns", row.mean().count())
                         .add("min_ns", row.min.count())
                         .add("max_ns", row.max.count()));
    }
  }
}

}  // namespace

Item program_item(const std::string& command, const std::string& ending) {
  Item item{.kind = "program", .subject = {.name = command}};
  if (!ending.empty() && ending != "exited with status 0") {
    item.status = ExitCode::unfinished;
    item.cause = {.summary = "the program " + ending};
  }
  return item;
}

void add_exports(const std::vector<Profile>& profiles, const TraceFindings& findings,
                 ReportParts& report) {
  for (const Finding& finding : findings.missing) {
    report.items.emplace_back(finding_item("missing", finding)).status = ExitCode::unfinished;
  }
  for (const Finding& finding : findings.warnings) {
    report.items.emplace_back(finding_item("finding", finding)).advisory = true;
  }
  append(report.items, mapped(findings.notes, std::bind_front(finding_item, "note")));
  for (const Profile& profile : profiles) {
    add_rows(profile, "", profile.tables, report.details);
    for (const RangeSummary& range : profile.ranges.longest) {
      add_rows(profile, profile.name(range), range.tables, report.details);
    }
  }
  report.tables.update({{"missing", mapped(findings.missing, finding_json)},
                        {"findings", mapped(findings.warnings, finding_json)},
                        {"notes", mapped(findings.notes, finding_json)},
                        {"processes", mapped(profiles, process_json)}});
}

}  // namespace gputime::trace
