#include <unistd.h>

#include <csignal>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/loading.hpp"
#include "core/files.hpp"
#include "reports/document/destination.hpp"
#include "trace/analysis/reader.hpp"
#include "trace/launcher.hpp"
#include "trace/output/timeline.hpp"
#include "trace/output/trace_report.hpp"

namespace gputime::cli {
namespace {

namespace fs = std::filesystem;

ExitCode render(trace::Trace traced, const TraceOptions& options, const Destination& destination) {
  const std::string& format = options.render.format;
  if (options.keep_arguments) {
    traced.command = traced.whole_command;
  }
  const trace::TraceReport report(traced);
  destination.write([&](const Style& style, std::ostream& out) {
    if (format == "chrome") {
      trace::write_timeline(traced, out);
    } else {
      format_named(format).write(report, style, out);
    }
  });
  return report.exit_code();
}

void require_apart(const std::string& saved, const std::string& summary) {
  if (saved == "-" || saved == "/dev/stdout") {
    throw InputError("--save needs a file: standard output is the program's");
  }
  if (!saved.empty() && !summary.empty() &&
      fs::weakly_canonical(fs::absolute(saved)) == fs::weakly_canonical(fs::absolute(summary))) {
    throw InputError("--save and --output name the same file");
  }
}

/// Saves and reports the trace. A failure here keeps the records, and does not change the exit
/// status, which is the traced program's.
void deliver(trace::TracedProgram& launch, const TraceOptions& options,
             const Destination& destination) {
  std::string text;
  bool saved = false;
  bool failed = false;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      std::cerr << "gputime: " << printable(error.what()) << '\n';
      failed = true;
    }
  };
  attempt([&] { text = launch.collect(); });
  if (!text.empty() && !options.save.empty()) {
    attempt([&] {
      write_file(options.save, text);
      saved = true;
    });
  }
  if (!text.empty()) {
    attempt([&] { render(trace::parse_trace(text), options, destination); });
  }
  if (failed && !saved && launch.has_folder()) {
    attempt([&] {
      const fs::path& folder = launch.keep_folder();
      std::cerr << "gputime: the records are kept in " << printable(folder.string()) << '\n';
      if (!text.empty()) {
        write_file(folder / "whole.trace", text);
        std::cerr << "gputime: `gputime trace --read` opens whole.trace there\n";
      }
    });
  }
}

/// A pipe is not tried, because it can be read only once.
void refuse_record(const std::string& path) {
  if (std::error_code ignored;
      fs::is_regular_file(path, ignored) && !trace::is_trace_file(path) &&
      load_each(gather_records({path}), [](std::size_t /*index*/, const Record& /*record*/) {
      }).empty()) {
    throw FileError(path, "is a record, not a trace; `gputime report FILE` reads it");
  }
}

Ending run_and_report(const TraceOptions& options) {
  if (const auto advice = advice_on_trace(options.command.front())) {
    throw FileError(options.command.front(), *advice);
  }
  require_apart(options.save, options.render.output);
  const std::vector<fs::path> program{options.command.front()};
  const Destination destination(options.render.output, program, STDERR_FILENO);
  // Constructed only to check, before the program runs, that the file can be written.
  const Destination saved(options.save, program);

  trace::TracedProgram launch(options.command,
                              {options.serial, options.from_start, options.keep_arguments});
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  deliver(launch, options, destination);
  return launch.ending();
}

}  // namespace

ExitCode trace_program(const TraceOptions& options) {
  if (!options.read.empty()) {
    if (!options.command.empty()) {
      throw InputError("--read explains a saved trace, and runs no program");
    }
    const Destination destination(options.render.output, {options.read});
    refuse_record(options.read);
    return render(trace::load_trace(options.read), options, destination);
  }
  if (options.command.empty()) {
    throw InputError("name a program, as in `gputime trace -- ./app`, or a trace with --read");
  }
  const Ending ending = run_and_report(options);
  if (ending.signal != 0) {
    trace::die_of(ending.signal);
  }
  return static_cast<ExitCode>(ending.status);
}

}  // namespace gputime::cli
