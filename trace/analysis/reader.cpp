#include "trace/analysis/reader.hpp"

#include <fmt/format.h>

#include "core/files.hpp"
#include "trace/analysis/command_line.hpp"
#include "trace/analysis/process_reader.hpp"

namespace gputime::trace {
namespace {

/// Returns the format's version.
int read_heading(LineFields fields) {
  if (fields.word() != format_name) {
    throw InputError("is not a trace; `gputime trace --save FILE` writes one");
  }
  const std::string_view version = fields.text();
  for (int known = 1; known <= format_version; ++known) {
    if (version == std::to_string(known)) {
      return known;
    }
  }
  throw InputError(
      fmt::format("is a trace of format \"{:.20}\", and this gputime reads formats up to {}",
                  version, format_version));
}

/// Adds the line to the trace, or to the last of its processes.
void take(LineFields fields, int version, Trace& trace, std::vector<ProcessReader>& processes) {
  const std::string_view kind = fields.word();
  if (!trace.ending.empty()) {
    throw InputError("nothing may follow the \"ended\" line");
  }
  if (kind == "process") {
    processes.emplace_back(fields, version);
  } else if (kind == "ended") {
    trace.ending = fields.text();
  } else if (kind == "survivor") {
    const std::uint32_t pid = fields.number();
    trace.survivors.push_back(fmt::format("{} ({})", fields.text(), pid));
  } else if (!processes.empty()) {
    processes.back().take(kind, fields);
    if (!fields.at_end()) {
      throw InputError("the line has too many fields");
    }
  } else if (kind == "command") {
    trace.whole_command = fields.text();
    trace.command = without_arguments(trace.whole_command);
  } else {
    throw InputError("a \"process\" line must come before this line");
  }
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

}  // namespace

Trace parse_trace(std::string_view text) {
  const int version = read_heading(LineFields{take_line(text)});
  Trace trace;
  std::vector<ProcessReader> processes;
  // A last line without a newline may have been cut within a number, so ignore that line.
  if (const std::string_view tail = text.substr(text.rfind('\n') + 1);
      !tail.starts_with("ended ")) {
    text.remove_suffix(tail.size());
  }
  for (std::size_t number = 2; !text.empty(); ++number) {
    try {
      if (const std::string_view line = take_line(text); !line.empty()) {
        take(LineFields{line}, version, trace, processes);
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("line {}: {}", number, error.what()));
    }
  }
  for (ProcessReader& process : processes) {
    trace.processes.push_back(std::move(process).finish());
  }
  return trace;
}

Trace load_trace(const std::filesystem::path& path) {
  const std::string text = read_file(path, max_trace_bytes);
  try {
    return parse_trace(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace gputime::trace
