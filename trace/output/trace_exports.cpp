#include "trace/output/report_sections.hpp"

namespace gputime::trace {
namespace {

Json text_or_null(std::string_view text) { return text.empty() ? Json{} : Json(text); }

Json finding_json(const Finding& finding) {
  return with({}, "id", finding.id, "pid",
              finding.process == nullptr ? Json{} : Json(finding.process->pid), "explained_ns",
              finding.explained, "part", text_or_null(finding.part ? name(*finding.part) : ""),
              "headline", finding.headline, "evidence", finding.evidence, "remedy", finding.remedy);
}

Json json_of(const Profile& profile, const SummaryTable& totals) {
  return mapped(totals.rows, [&](const SummaryRow& row) {
    Json json =
        with({}, "name", profile.process->names[row.name], "share",
             totals.total > TraceTime{} ? row.total / totals.total : 0, "total_ns", row.total,
             "calls", row.count, "mean_ns", row.mean(), "min_ns", row.min, "max_ns", row.max);
    if (row.longest != nullptr && row.longest->is_kernel) {
      const auto& [grid, block, registers] = row.longest->shape;
      json["kernel"] = with({}, "short_name", profile.name(row), "grid", grid, "block", block,
                            "registers", registers, "shape_varies", row.shape_varies);
    }
    return json;
  });
}

/// Adds the tables to a process or a range.
Json with_tables(Json json, const Profile& profile, const SummaryTables& tables) {
  const auto copy = [&](const CopyRow& row) {
    return with({}, "name", profile.name(row), "host_memory",
                text_or_null(memory_name(row.host_memory)), "calls", row.count, "bytes", row.bytes,
                "total_ns", row.total, "bytes_per_s", row.bytes_per_second());
  };
  const auto failure = [&](const FailureRow& row) {
    return with({}, "name", profile.name(row), "result", row.result, "error",
                error_name(row.result), "calls", row.count);
  };
  return with(std::move(json), "gpu_activities", json_of(profile, tables.work), "api_calls",
              json_of(profile, tables.calls), "copies", mapped(tables.copies, copy), "failed_calls",
              mapped(tables.failures, failure));
}

Json json_of(const PartTimes& times) {
  Json json = with({}, "total_ns", times.total());
  for (const Named<AccountPart>& part : account_parts) {
    json[fmt::format("{}_ns", name(part.value))] = times[part.value].count();
  }
  return json;
}

Json json_of(const Profile& profile, const LoopSteps& steps) {
  const auto json = [&](const LoopStep& step) {
    return with({}, "number", step.number, "name", profile.name(step), "account",
                json_of(step.parts));
  };
  return with({}, "name", profile.name(steps), "from_ranges", steps.from_ranges, "count",
              steps.count, "mean", with({}, "account", json_of(steps.mean)), "median",
              json(steps.median), "worst", json(steps.worst), "odd_count", steps.odd_count, "odd",
              mapped(steps.odd, json));
}

Json process_json(const Profile& profile) {
  const Process& process = *profile.process;
  const auto text = [&](NameId name) { return text_or_null(profile.names[name]); };
  const auto lull = [&](const Site& site) {
    return with({}, "range", text(site.range), "after", text(site.after), "before",
                text(site.before), "count", site.count, "total_ns", site.time, "max_ns",
                site.longest);
  };
  const auto code = [&](const Site& site) {
    return with({}, "name", text(site.name), "python", text(site.frame), "count", site.count,
                "total_ns", site.time, "max_ns", site.longest);
  };
  const auto range = [&](const RangeSummary& each) {
    return with_tables(
        with({}, "name", profile.name(each), "count", each.count, "host_ns", each.host, "gpu_ns",
             each.tables.work.total, "gpu_after_end_ns", each.late_work, "gpu_by_helpers_ns",
             each.helper_thread_work, "gpu_busy_ns", each.gpu_busy, "gpu_span_ns", each.gpu_span,
             "captured_launches", each.captured_launches, "operator", each.is_operator),
        profile, each.tables);
  };
  const auto memory = [](const auto& each) {
    return with({}, "device", each.first, "allocated_bytes", each.second.allocated,
                "pool_used_bytes", each.second.pool_used, "pool_reserved_bytes",
                each.second.pool_reserved);
  };
  constexpr std::size_t most_lulls = 20;
  Json json = with({}, "pid", process.pid, "program", process.program, "serial", process.serial,
                   "partial", !process.complete, "dropped_records", process.dropped,
                   "invalid_records", process.invalid, "kernels", profile.kernels, "span_ns",
                   covered(process.used_periods()), "gpu_busy_ns", profile.gpu_busy, "gpu_span_ns",
                   profile.gpu_span, "gpu_sum_ns", profile.tables.work.total);
  json["account"] = json_of(profile.account.whole);
  json["lulls"] = mapped(leading(lull_sites(profile, AccountPart::outside_cuda), most_lulls), lull);
  json["work_by_operator"] = mapped(work_by_code(profile), code);
  json["idle_by_operator"] = mapped(idle_by_code(profile), code);
  json["steps"] = profile.steps ? json_of(profile, *profile.steps) : Json{};
  json["ranges"] = mapped(profile.ranges.longest, range);
  json["ranges_left_out"] = profile.ranges.left_out;
  json["peak_memory"] = mapped(profile.memory.peaks, memory);
  return with_tables(std::move(json), profile, profile.tables);
}

Item finding_item(std::string_view kind, const Finding& finding) {
  Item item{kind, {.name = finding.subject}, std::string{finding.id}};
  item.cause = {.summary = finding.headline};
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
      Item& item = rows.emplace_back(Item{.kind = kind, .id = profile.process->names[row.name]});
      item.set_ns(row.total.count()).add("pid", profile.process->pid).add("range", range);
      item.add("calls", row.count).add("mean_ns", row.mean().count());
      item.add("min_ns", row.min.count()).add("max_ns", row.max.count());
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
