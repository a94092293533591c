#include <fmt/format.h>

#include <cmath>

#include "reports/document/formats.hpp"

namespace gputime {

void write_csv(const Report& report, const Style& /*style*/, std::ostream& out) {
  std::string line;
  report.rows([&](const std::vector<Field>& row) {
    line.clear();
    for (const Field& field : row) {
      line += &field == row.data() ? "" : ",";
      if (const auto* text = std::get_if<std::string_view>(&field)) {
        line += escape_csv(*text);
      } else if (const auto* number = std::get_if<double>(&field)) {
        // A spreadsheet takes a bare -inf for a formula.
        const std::string digits = fmt::format("{:.12g}", *number);
        line += std::isfinite(*number) ? digits : escape_csv(digits);
      }
    }
    out << line << '\n';
  });
}

}  // namespace gputime
