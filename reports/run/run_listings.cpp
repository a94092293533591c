// The report as flat lists: test cases for JUnit, and rows for CSV.

#include <fmt/format.h>

#include <cmath>

#include "reports/common/phrases.hpp"
#include "reports/run/run_report.hpp"

namespace gputime {
namespace {

TestCase case_of(const CheckSummary& check, bool many) {
  TestCase test = test_case_of(check.worst->outcome);
  if (many && test.skipped) {
    test.message += fmt::format(" (on {}; in all, {})", place_of(check.worst->judged->record),
                                describe(check.tally));
    test.detail += "  hosts    " + printable(name_hosts(hosts_of(check.not_passed))) + '\n';
  }
  return test;
}

/// What one kind of row lacks is left empty.
struct ReportRow {
  std::string_view kind;
  std::string_view id;
  std::string_view verdict;
  std::string_view message;
  std::string_view file;
  std::string_view host;
  const Record* record = nullptr;
  const CheckResult* result = nullptr;

  [[nodiscard]] std::vector<Field> fields() const {
    std::vector<Field> all{kind, id, verdict};
    all.reserve(header.size());
    if (result != nullptr) {
      all.emplace_back(result->required ? "true" : "false");
      if (result->measured) {
        all.insert(all.end(),
                   {unit_word(result->unit), result->estimate.value, result->estimate.low,
                    result->estimate.high, side_word(result->side), result->bound,
                    std::isnan(result->headroom) ? Field{} : result->headroom});
      }
    }
    all.resize(message_column);
    all.insert(all.end(), {message, file, host});
    if (record != nullptr) {
      all.insert(all.end(), {static_cast<double>(record->gpu.index), record->gpu.uuid,
                             record->gpu.name, record->software.driver, record->fault});
    }
    all.resize(header.size());
    return all;
  }

  static constexpr auto header = std::to_array<std::string_view>(
      {"kind", "id", "verdict", "required", "unit", "value", "low", "high", "side", "bound",
       "headroom", "message", "file", "host", "gpu_index", "gpu_uuid", "gpu_name", "driver",
       "fault"});
  static constexpr std::size_t message_column = 11;
};

}  // namespace

std::vector<TestCase> RunReport::test_cases() const {
  std::vector<TestCase> tests;
  tests.reserve(fleet_.bad_inputs.size() + fleet_.checks.size());
  for (const BadInput& input : fleet_.bad_inputs) {
    tests.push_back(test_case_of(input));
  }
  for (const HostFinding& shortfall : fleet_.shortfalls) {
    tests.push_back(
        {"coverage", shortfall.message, ExitCode::unfinished, false, shortfall.describe()});
  }
  for (const HostFinding& notice : fleet_.notices) {
    tests.push_back({"notices", fmt::format("{}: {}", name(notice.kind), notice.message),
                     ExitCode::pass, true, notice.describe()});
  }
  for (const Outlier& outlier : fleet_.outliers) {
    tests.push_back({"outliers", place_of(outlier.judged->record) + ": " + outlier.metric->name,
                     ExitCode::pass, true, outlier.describe()});
  }
  for (const CheckSummary& check : fleet_.checks) {
    tests.push_back(case_of(check, fleet_.records.size() > 1));
  }
  return tests;
}

void RunReport::rows(const RowSink& sink) const {
  const std::string_view error = name(Verdict::error);
  sink({ReportRow::header.begin(), ReportRow::header.end()});
  for (const BadInput& input : fleet_.bad_inputs) {
    sink(ReportRow{"bad_input", "", error, input.cause, input.path}.fields());
  }
  for (const auto* findings : {&fleet_.shortfalls, &fleet_.notices}) {
    for (const HostFinding& finding : *findings) {
      for (const std::string& host : finding.hosts) {
        sink(ReportRow{name(finding.kind), "", findings == &fleet_.shortfalls ? error : "",
                       finding.message, "", host}
                 .fields());
      }
    }
  }
  for (const Outlier& outlier : fleet_.outliers) {
    const JudgedRecord& judged = *outlier.judged;
    sink(ReportRow{"outlier", "", "", outlier.describe(), judged.path, judged.record.host.name,
                   &judged.record}
             .fields());
  }
  for (const JudgedRecord& judged : fleet_.records) {
    for (const CheckResult& result : judged.results) {
      sink(ReportRow{"check", result.check->id, name(result.verdict), result.cause->text,
                     judged.path, judged.record.host.name, &judged.record, &result}
               .fields());
    }
  }
}

}  // namespace gputime
