#include "cli/failure.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <iostream>
#include <sstream>

#include "core/files.hpp"
#include "reports/document/destination.hpp"
#include "reports/document/escape.hpp"

namespace gputime::cli {
namespace {

class FailureReport : public Report {
 public:
  FailureReport(std::string command, ExitCode code, std::string cause)
      : command_(std::move(command)), code_(code), cause_(std::move(cause)) {}

  /// An alert watches the gauge that the command writes when it finishes.
  [[nodiscard]] ReportKind kind() const override {
    if (command_ == "run" || command_ == "report") {
      return {.name = "failure", .exit_gauge = "gputime_exit_code"};
    }
    return {.name = "failure",
            .exit_gauge = command_ == "compare" ? "gputime_compare_exit_code" : ""};
  }
  [[nodiscard]] std::string summary() const override { return cause_; }
  [[nodiscard]] Document document() const override {
    return {.title = "gputime " + command_, .code = code_, .summary = cause_};
  }
  [[nodiscard]] std::vector<Item> items() const override {
    return {{.kind = "failure", .status = code_, .verdict = "error", .cause = {.summary = cause_}}};
  }

 private:
  std::string command_;
  ExitCode code_;
  std::string cause_;
};

}  // namespace

RenderOptions output_among(std::vector<std::string> arguments,
                           const std::vector<std::string>& passed_on) {
  CLI::App lenient;
  lenient.allow_extras()->set_help_flag();
  const CLI::Option* const output = lenient.add_option("-o,--output")->take_last();
  const CLI::Option* const format = lenient.add_option("--format")->take_last();
  std::ranges::reverse(arguments);
  try {
    lenient.parse(arguments);
  } catch (const CLI::ParseError&) {  // NOLINT(bugprone-empty-catch): the real parser reports it.
  }
  RenderOptions render{.format = format->empty() ? "" : format->results().back(),
                       .output = output->empty() ? "" : output->results().back()};
  refuse_input(render.output, lenient.remaining());
  refuse_input(render.output, passed_on);
  return render;
}

void complain(const std::string& message) {
  std::istringstream lines{message};
  std::cerr << "gputime: ";
  for (std::string line; std::getline(lines, line);) {
    std::cerr << printable(line) << '\n';
  }
}

void report_failure(const std::string& command, const RenderOptions& render, ExitCode code,
                    const std::string& cause) {
  try {
    if (!render.output.empty() && render.output != "-" && !is_stream(render.output)) {
      const bool known = std::ranges::count(format_names(), render.format) > 0;
      Output{known ? std::string_view{render.format} : format_of_file(render.output).name,
             render.output}
          .write(FailureReport{command, code, cause});
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the file must stay as it is.
  } catch (const std::exception&) {
    std::error_code ignored;
    std::filesystem::remove(std::filesystem::canonical(render.output, ignored), ignored);
  }
}

}  // namespace gputime::cli
