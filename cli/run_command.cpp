#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <sstream>
#include <system_error>

#include "cli/commands.hpp"
#include "cli/measuring.hpp"
#include "cli/side_by_side.hpp"
#include "judge/fleet/fleet_builder.hpp"
#include "judge/run/judge.hpp"
#include "judge/selftest/trials.hpp"
#include "record/files.hpp"
#include "record/record_json.hpp"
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

  /// The page is named after a record, since records' names are unique.
  std::string keep(const RunReport& report) {
    const auto& records = report.fleet().records;
    const auto saved =
        std::ranges::find_if(records, [](const JudgedRecord& each) { return !each.path.empty(); });
    if (saved == records.end()) {
      return "";
    }
    std::string path = saved->path.substr(0, saved->path.size() - record_suffix.size()) + ".html";
    if (const std::string gpu = fmt::format("-gpu{}-", saved->record.gpu.index);
        records.size() > 1) {
      path.replace(path.rfind(gpu), gpu.size(), "-");
    }
    std::ostringstream page;
    write_html(report, {}, page);
    return attempt([&] {
      write_file(path, page.view());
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
  std::ostream& people = archive.streams() ? std::cerr : std::cout;
  const Style style = Style::for_descriptor(archive.streams() ? STDERR_FILENO : STDOUT_FILENO);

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
      people << text_of(RunReport{fleet_of(judgement)}.document(), style)
             << path_line("record", path) << '\n'
             << std::flush;
    }
    builder.add(kept++, path, std::move(judgement));
  });

  const RunReport report(std::move(builder).finish({}, policy.expect, Extent::one_run));
  const std::string page = path_line("report", archive.keep(report));
  if (gpus.size() > 1) {
    people << page << text_of(report.conclusion(), style);
  } else {
    people << text_of(report.document(), style)
           << path_line("record", report.fleet().records.front().path) << page;
  }
  return worse(report.fleet().exit_code(), archive.exit_code());
}

}  // namespace gputime::cli
