#include "trace/analysis/reader.hpp"

#include <fmt/format.h>

#include <optional>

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

class TraceReader {
 public:
  explicit TraceReader(int version) : version_(version) {}

  void take(LineFields fields) {
    const std::string_view kind = fields.word();
    if (!trace_.ending.empty()) {
      throw InputError("nothing may follow the \"ended\" line");
    }
    if (kind == "process") {
      close_process();
      process_.emplace(fields, version_);
    } else if (kind == "ended") {
      trace_.ending = fields.text();
    } else if (kind == "survivor") {
      const std::uint32_t pid = fields.number();
      trace_.survivors.push_back(fmt::format("{} ({})", fields.text(), pid));
    } else if (process_) {
      process_->take(kind, fields);
    } else if (kind == "command") {
      trace_.whole_command = fields.text();
      trace_.command = without_arguments(trace_.whole_command);
    } else {
      throw InputError("a \"process\" line must come before this line");
    }
  }

  [[nodiscard]] Trace finish() && {
    close_process();
    return std::move(trace_);
  }

 private:
  void close_process() {
    if (process_) {
      trace_.processes.push_back(std::move(*process_).finish());
    }
  }

  int version_;
  Trace trace_;
  std::optional<ProcessReader> process_;
};

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

}  // namespace

Trace parse_trace(std::string_view text) {
  TraceReader reader(read_heading(LineFields{take_line(text)}));
  // A last line without a newline may have been cut within a number, so ignore that line.
  if (const std::string_view tail = text.substr(text.rfind('\n') + 1);
      !tail.starts_with("ended ")) {
    text.remove_suffix(tail.size());
  }
  for (std::size_t number = 2; !text.empty(); ++number) {
    try {
      if (const std::string_view line = take_line(text); !line.empty()) {
        reader.take(LineFields{line});
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("line {}: {}", number, error.what()));
    }
  }
  return std::move(reader).finish();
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
