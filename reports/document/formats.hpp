#pragma once

#include <array>
#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "reports/document/document.hpp"
#include "reports/document/terminal.hpp"

namespace gputime {

/// One line of a CI system's test list.
struct TestCase {
  std::string suite;
  std::string name;
  /// What this case alone would make the command exit with. It decides between a failure, an error
  /// and neither, so that the list agrees with the exit code.
  ExitCode code = ExitCode::pass;
  /// For a case that did not pass and does not count.
  bool skipped = false;
  std::string message;
  /// May have several lines.
  std::string detail;
};

/// Nothing, text or a number.
using Field = std::variant<std::monostate, std::string_view, double>;
using RowSink = std::function<void(const std::vector<Field>&)>;

using Labels = std::vector<std::pair<std::string_view, std::string>>;

/// A gauge for a monitoring system. Durations are in seconds.
struct Metric {
  std::string_view name;
  std::string_view help;
  std::map<Labels, double> values;
};

/// For a metric whose values are exit codes.
inline void keep_worse(double& kept, ExitCode code) {
  kept = static_cast<double>(worse(static_cast<ExitCode>(kept), code));
}

/// A command's result, in the forms from which every output format is written.
class Report {
 public:
  virtual ~Report() = default;

  [[nodiscard]] virtual Document document() const = 0;
  /// By default, a single test case with the document's verdict.
  [[nodiscard]] virtual std::vector<TestCase> test_cases() const;
  /// The header, then the rows one by one, since there may be millions.
  virtual void rows(const RowSink& sink) const = 0;
  virtual void json(std::ostream& out) const = 0;
  /// By default, only the exit code.
  [[nodiscard]] virtual std::vector<Metric> metrics() const;
};

using FormatWriter = void(const Report& report, const Style& style, std::ostream& out);

struct Format {
  std::string_view name;
  FormatWriter* write;
  /// The endings of the file names that ask for it.
  std::array<std::string_view, 2> extensions;
};

FormatWriter write_text, write_json, write_markdown, write_html, write_junit, write_csv,
    write_prometheus;

/// A new format is a file under formats/ and its entry here. Every command but `trace` then has it.
inline constexpr auto formats = std::to_array<Format>({
    {"text", write_text, {".txt"}},
    {"json", write_json, {".json"}},
    {"markdown", write_markdown, {".md", ".markdown"}},
    {"html", write_html, {".html", ".htm"}},
    {"junit", write_junit, {".xml"}},
    {"csv", write_csv, {".csv"}},
    {"prometheus", write_prometheus, {".prom"}},
});

[[nodiscard]] std::vector<std::string> format_names();
/// Throws InputError if there is none.
[[nodiscard]] const Format& format_named(std::string_view name);
/// The format that a file's name asks for. Text if it asks for none.
[[nodiscard]] const Format& format_of_file(const std::string& path);

// The text format, and its parts for a command that prints as it goes.
[[nodiscard]] std::string text_of(const Document& document, const Style& style);
[[nodiscard]] std::string text_of(const Section& section, const Style& style);
[[nodiscard]] std::string text_of(const Facts& facts, const Style& style = {});
[[nodiscard]] std::string text_of(const Text& words, const Style& style);

}  // namespace gputime
