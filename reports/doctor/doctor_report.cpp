#include "reports/doctor/doctor_report.hpp"

namespace gputime {

PlainReport doctor_report(const std::string& host, const std::vector<Diagnosis>& parts) {
  ReportParts report{.kind = {"doctor", {"remedy"}}, .document = {.title = "gputime doctor"}};
  std::vector<std::string> problems;
  for (const Diagnosis& part : parts) {
    Table table{"ll"};
    for (const Item& item : part) {
      report.items.emplace_back(item).subject.host = host;
      const bool is_problem = item.advisory || item.status != ExitCode::pass;
      if (is_problem) {
        problems.push_back(item.id);
      }
      table.rows.push_back({item.id,
                            {item.cause.text.empty() ? "not found" : item.cause.text,
                             is_problem ? Tone::doubtful : Tone::plain}});
      for (const Extra& remedy : item.extras) {
        table.rows.push_back({"", "remedy: " + std::get<std::string>(remedy.value)});
      }
    }
    report.document.sections.push_back({part.front().subject.name, {table}});
  }
  report.document.summary =
      problems.empty() ? "no problem was found" : "see " + first_few(problems, 4);
  return report;
}

}  // namespace gputime
