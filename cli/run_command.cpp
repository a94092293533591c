#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <iostream>
#include <system_error>

#include "cli/commands.hpp"
#include "cli/measuring.hpp"
#include "cli/report_page.hpp"
#include "cli/side_by_side.hpp"
#include "core/files.hpp"
#include "core/record_json.hpp"
#include "judge/fleet/fleet_builder.hpp"
#include "judge/run/judge.hpp"
#include "judge/selftest/trials.hpp"
#include "reports/run/run_report.hpp"
#include "suites/catalogue.hpp"

namespace gputime::cli {
namespace {

/// Keeps the records and the HTML report. A failure is printed and remembered, not thrown, so that
/// the verdicts are still printed.
class Archive {
 public:
  explicit Archive(const std::string& out) : out_(out), streams_(out == "-") {
    if (!streams()) {
      prepare_folder(out_);
    }
  }

  /// Whether standard output is taken by the records.
  [[nodiscard]] bool streams() const { return streams_; }
  [[nodiscard]] ExitCode exit_code() const { return code_; }

  /// Returns the path, or nothing if there is no file.
  std::string keep(const Record& record) {
    if (streams()) {
      std::string line = serialise(record);
      std::erase(line, '\n');
      if (!(std::cout << line << '\n' << std::flush)) {
        code_ = ExitCode::unfinished;
      }
      return "";
    }
    return attempt([&] { return save_record(record, out_); });
  }

  std::string keep(const RunReport& report) {
    const auto& records = report.fleet().records;
    const auto saved =
        std::ranges::find_if(records, [](const JudgedRecord& each) { return !each.path.empty(); });
    if (saved == records.end()) {
      return "";
    }
    std::string path = page_path_of(saved->path);
    if (const std::string gpu = fmt::format("-gpu{}-", saved->record.gpu.index);
        records.size() > 1) {
      path.replace(path.rfind(gpu), gpu.size(), "-");
    }
    return attempt([&] {
      write_page(report, path);
      return path;
    });
  }

 private:
  std::string attempt(const auto& save) {
    try {
      return save();
    } catch (const std::system_error& error) {
      std::cerr << "gputime: " << printable(error.what()) << '\n';
      code_ = ExitCode::unfinished;
      return "";
    }
  }

  std::filesystem::path out_;
  bool streams_;
  ExitCode code_ = ExitCode::pass;
};

/// Prints the text of a run. If its reader goes away, as `head` does, the run goes on.
class TextOutput {
 public:
  explicit TextOutput(bool on_standard_error)
      : out_(on_standard_error ? &std::cerr : &std::cout),
        style_(Style::for_descriptor(on_standard_error ? STDERR_FILENO : STDOUT_FILENO)) {
    // Not SIG_IGN, which the workers would inherit.
    static_cast<void>(std::signal(SIGPIPE, [](int /*signal*/) {}));
  }

  void print(const std::string& text) const {
    if (!(*out_ << text << std::flush) && errno == EPIPE) {
      out_->clear();
    }
  }
  void print(const Document& document) const { print(text_of(document, style_)); }

 private:
  std::ostream* out_;
  Style style_;
};

std::string path_line(std::string_view label, const std::string& path) {
  return path.empty() ? "" : fmt::format("{}: {}\n", label, printable(path));
}

}  // namespace

ExitCode run(const RunOptions& options) {
  const auto patterns = options.patterns.empty() ? std::vector<std::string>{"*"} : options.patterns;
  static_cast<void>(select_strictly(patterns, options.level));
  const FaultInfo* const fault = options.fault.empty() ? nullptr : &fault_named(options.fault);
  const Policy policy = policy_or_default(options.policy);
  Archive archive(options.out);
  const TextOutput text(archive.streams());

  const Measuring measuring(options.measure);
  const std::vector<Gpu> gpus = measuring.gpus();
  FleetBuilder builder;
  // After an interrupt the remaining GPUs still get a record, which says that they were not run.
  const auto measure = [&](const Gpu& gpu) {
    return measuring.checks(gpu, patterns, options.level, fault, policy);
  };
  std::size_t kept = 0;
  measure_side_by_side(gpus, options.jobs, measure, [&](Record record) {
    const std::string path = archive.keep(record);
    Judgement judgement = judge(std::move(record), policy);
    if (gpus.size() > 1) {
      text.print(RunReport{fleet_of(judgement)}.document());
      text.print(path_line("record", path) + '\n');
    }
    builder.add(kept++, path, std::move(judgement));
  });

  const RunReport report(std::move(builder).finish({}, policy.expect, Extent::one_run));
  const std::string page = path_line("report", archive.keep(report));
  Document verdict = gpus.size() > 1 ? report.conclusion() : report.document();
  if (archive.exit_code() != ExitCode::pass) {
    verdict.code = worse(verdict.code, archive.exit_code());
    verdict.summary = "the results could not all be saved; " + verdict.summary;
  }
  if (gpus.size() > 1) {
    text.print(page);
    text.print(verdict);
  } else {
    text.print(verdict);
    text.print(path_line("record", report.fleet().records.front().path) + page);
  }
  return verdict.code;
}

}  // namespace gputime::cli
