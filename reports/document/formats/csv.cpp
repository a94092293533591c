#include <fmt/format.h>

#include <cmath>

#include "reports/document/formats.hpp"

namespace gputime {
namespace {

/// Programs may read these by position, so a new column goes at the end.
constexpr std::string_view shared_columns =
    "kind,id,verdict,required,unit,value,low,high,side,bound,headroom,message,file,host,gpu_index,"
    "gpu_uuid,gpu_name,driver,fault,status,action,subject,cause_kind";

/// Each cell is followed by a comma.
struct CsvRow {
  std::string line;

  void put(std::string_view text) { line += escape_csv(text) + ','; }
  void put(std::int64_t number) { line += std::to_string(number) + ','; }
  void put(double number) {
    const std::string digits = std::isnan(number) ? "" : fmt::format("{:.12g}", number);
    // A spreadsheet takes a bare -inf for a formula.
    line += (std::isfinite(number) ? digits : escape_csv(digits)) + ',';
  }

  /// The cells are empty unless `present`.
  void put_if(bool present, const auto&... cells) { ((present ? put(cells) : put("")), ...); }
  void put_all(const auto&... cells) { (put(cells), ...); }
};

}  // namespace

void write_csv(const Report& report, const Style& /*style*/, std::ostream& out) {
  const ReportKind kind = report.kind();
  out << shared_columns;
  for (const std::string_view column : kind.columns) {
    out << ',' << column;
  }
  out << '\n';
  CsvRow row;
  report.all_items([&](const Item& item) {
    row.line.clear();
    static const Record no_record;
    const Subject& subject = item.subject;
    const Record& record = subject.record == nullptr ? no_record : *subject.record;
    const Estimate figure = item.figure.value_or(Estimate{});
    row.put_all(item.kind, item.id, item.verdict);
    row.put_if(item.required.has_value(), item.required.value_or(false) ? "true" : "false");
    row.put_if(item.figure.has_value(), unit_word(item.unit), figure.value, figure.low,
               figure.high);
    row.put_if(item.bound.has_value(), name(item.side), item.bound.value_or(NAN),
               item.headroom.value_or(NAN));
    row.put_all(item.cause.text, subject.file, subject.host);
    row.put_if(subject.record != nullptr, std::int64_t{record.gpu.index}, record.gpu.uuid,
               record.gpu.name, record.software.whole_driver(), record.fault);
    row.put_all(status_word(item.status), name(item.action), subject.name, name(item.cause.kind));
    for (const std::string_view column : kind.columns) {
      const auto extra = std::ranges::find(item.extras, column, &Extra::name);
      std::visit([&](const auto& value) { row.put(value); },
                 extra == item.extras.end() ? Field{} : extra->value);
    }
    row.line.back() = '\n';
    out << row.line;
  });
}

}  // namespace gputime
