#include "trace/analysis/reader.hpp"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "harness/system/unpacked_file.hpp"
#include "trace/analysis/api_functions.hpp"
#include "trace/analysis/command_line.hpp"
#include "trace/analysis/process_builder.hpp"

namespace gputime::trace {
namespace {

constexpr const char* not_a_trace =
    "is not a trace or a profile from PyTorch; `gputime trace --save FILE` writes a trace";

constexpr auto memory_lines =
    std::to_array<Named<MemoryEvent::Operation>>({{MemoryEvent::Operation::allocate, "allocate"},
                                                  {MemoryEvent::Operation::release, "release"},
                                                  {MemoryEvent::Operation::pool_size, "pool"}});

/// Reads the fields of one line from left to right. Throws InputError for a bad or missing number.
class LineFields {
 public:
  explicit LineFields(std::string_view line) : rest_(line) {}

  [[nodiscard]] std::string_view word() {
    const std::string_view first = rest_.substr(0, rest_.find(' '));
    rest_.remove_prefix(std::min(first.size() + 1, rest_.size()));
    return first;
  }

  template <typename Integer = std::uint32_t>
  [[nodiscard]] Integer number() {
    const std::string_view digits = word();
    const char* const end = digits.data() + digits.size();
    Integer value = 0;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is passed too.
    const auto [stop, error] = std::from_chars(digits.data(), end, value);
    if (error != std::errc{} || stop != end) {
      throw InputError(digits.empty() ? "a field is missing"
                                      : "a field is not a whole number, or is out of range");
    }
    return value;
  }

  [[nodiscard]] TraceTime time() { return TraceTime{static_cast<double>(number<std::int64_t>())}; }
  [[nodiscard]] TimeInterval interval() { return {time(), time()}; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  /// The rest of the line, including its spaces.
  [[nodiscard]] std::string_view text() { return std::exchange(rest_, {}); }

 private:
  std::string_view rest_;
};

/// Builds a `Process` from its lines. Throws InputError for a bad line.
class ProcessReader : ProcessBuilder {
 public:
  /// `fields` holds the rest of the `process` line.
  ProcessReader(LineFields fields, int version) {
    // Version 1 has no `cuda` line.
    process.started_cuda = version == 1;
    process.pid = fields.number();
    process.serial = fields.number() != 0;
    process.program = fields.text();
  }

  void take(std::string_view kind, LineFields& fields) {
    if (kind == "call") {
      take_call(fields);
    } else if (kind == "kernel" || kind == "transfer") {
      take_work(fields, kind == "kernel");
    } else if (kind == "open" || kind == "start") {
      take_range(fields, kind == "start");
    } else if (kind == "close") {
      const std::uint32_t id = fields.number();
      closed_[id] = fields.time();
    } else if (kind == "cost") {
      take_overhead(fields);
    } else if (const auto operation = value_named(memory_lines, kind)) {
      take_memory(fields, *operation);
    } else {
      take_state(kind, fields);
    }
  }

  [[nodiscard]] Process finish() && {
    close_ranges();
    assign_labels();
    process.link(invalid_work);
    return std::move(process);
  }

 private:
  void take_state(std::string_view kind, LineFields& fields) {
    if (kind == "name") {
      if (fields.number() != names_.size()) {
        throw InputError(fmt::format("the next name must have the number {}", names_.size()));
      }
      names_.push_back(intern(std::string{fields.text()}));
    } else if (kind == "created" || kind == "destroyed") {
      take_context(fields, kind == "created");
    } else if (kind == "resume" || kind == "pause") {
      take_resume_or_pause(fields.time(), kind == "resume");
    } else if (kind == "origin") {
      process.origin_ns = fields.number<std::uint64_t>();
    } else if (kind == "cuda") {
      process.started_cuda = true;
    } else if (kind == "lost") {
      // Taking the maximum keeps an overflow from turning the count into 0.
      const auto more = fields.number<std::uint64_t>();
      process.dropped = std::max({process.dropped + more, process.dropped, more});
    } else if (kind == "problem") {
      process.problems.emplace_back(fields.text());
    } else if (kind == "exit") {
      if (const TraceTime moment = fields.time(); accept({moment, moment})) {
        process.exit_time = moment;
      }
    } else if (kind == "end") {
      process.complete = true;
    } else {
      throw InputError(fmt::format("unknown kind of line \"{:.20}\"", kind));
    }
  }

  void take_call(LineFields& fields) {
    const NameId name = defined_name(fields);
    const auto [function, is_new] = functions_.try_emplace(name);
    if (is_new) {
      function->second = intern(std::string{function_name(process.names[name])});
    }
    Call call{.name = function->second, .correlation = fields.number()};
    call.time = fields.interval();
    call.thread = fields.number();
    call.result = static_cast<std::uint16_t>(
        std::min<std::uint32_t>(fields.number(), std::numeric_limits<std::uint16_t>::max()));
    if (accept(call.time)) {
      process.calls.push_back(call);
    }
  }

  void take_work(LineFields& fields, bool is_kernel) {
    GpuWork work{
        .name = defined_name(fields), .correlation = fields.number(), .is_kernel = is_kernel};
    work.time = fields.interval();
    work.device = fields.number();
    work.stream = fields.number();
    if (is_kernel) {
      work.shape = {{fields.number(), fields.number(), fields.number()},
                    {fields.number(), fields.number(), fields.number()},
                    fields.number()};
    } else {
      work.bytes = fields.number<std::uint64_t>();
      work.host_memory =
          static_cast<CopyMemory>(fields.at_end() ? 0 : fields.number<std::uint8_t>());
      if (work.host_memory > CopyMemory::pinned) {
        throw InputError("the kind of host memory must be 0, 1 or 2");
      }
    }
    // A kernel of zero length is invalid. Serial tracing reports the kernels of a graph that way.
    const bool instant = is_kernel && work.time.length() == TraceTime{};
    process.invalid += instant ? 1 : 0;
    if (!instant && accept(work.time)) {
      process.work.push_back(work);
    } else {
      invalid_work.push_back(work.correlation);
    }
  }

  void take_range(LineFields& fields, bool of_process) {
    const std::uint32_t id = fields.number();
    Range range{.time = {.start = fields.time()}};
    range.thread = of_process ? Range::whole_process : fields.number();
    range.name = intern(std::string{fields.text()});
    opened_.emplace_back(id, range);
  }

  void take_overhead(LineFields& fields) {
    const auto kind = value_named(enumerators<OverheadKind>, fields.word());
    if (!kind) {
      throw InputError("the kind of a cost must be jit, profiler or loading");
    }
    Overhead overhead{.kind = *kind, .thread = fields.number()};
    overhead.time = fields.interval();
    if (accept(overhead.time)) {
      process.overheads.push_back(overhead);
    }
  }

  void take_context(LineFields& fields, bool created) {
    const ContextEvent event{fields.time(), fields.number(), fields.number(), created};
    if (accept({event.time, event.time})) {
      process.contexts.push_back(event);
      if (!created) {
        process.memory.push_back({.time = event.time,
                                  .kind = MemoryEvent::Operation::context_gone,
                                  .context = event.context});
      }
    }
  }

  void take_memory(LineFields& fields, MemoryEvent::Operation kind) {
    MemoryEvent event{.time = fields.time(), .kind = kind};
    const bool has_size = kind != MemoryEvent::Operation::release;
    event.device = has_size ? fields.number() : 0;
    event.address = fields.number<std::uint64_t>();
    event.bytes = has_size ? fields.number<std::uint64_t>() : 0;
    if (kind == MemoryEvent::Operation::allocate) {
      event.context = fields.number();
      event.pooled = fields.number() != 0;
    }
    if (accept({event.time, event.time})) {
      process.memory.push_back(event);
    }
  }

  void take_resume_or_pause(TraceTime moment, bool resumes) {
    auto& windows = process.windows;
    const bool recording = !windows.empty() && windows.back().end == forever;
    if (recording == resumes) {
      throw InputError("resume and pause lines must alternate");
    }
    // The wall clock may have been set back, so keep the windows in order.
    if (resumes) {
      windows.push_back({windows.empty() ? moment : std::max(moment, windows.back().end), forever});
    } else {
      windows.back().end = std::max(moment, windows.back().start);
    }
  }

  void close_ranges() {
    TraceTime last = std::max(extent.end, TraceTime{});
    for (const auto& [id, moment] : closed_) {
      last = moment < latest ? std::max(last, moment) : last;
    }
    const auto& windows = process.windows;
    for (auto& [id, range] : opened_) {
      const auto closed = closed_.find(id);
      const bool closes = closed != closed_.end();
      range.time.end = closes ? closed->second : std::max(last, range.time.start);
      if (!accept(range.time) || windows.empty()) {
        continue;
      }
      const TimeInterval& window = windows[process.window_at(range.time.end)];
      if (window.start <= range.time.end && range.time.start <= window.end) {
        process.ranges.push_back(range);
        process.unclosed += closes ? 0 : 1;
      }
    }
  }

  [[nodiscard]] NameId defined_name(LineFields& fields) const {
    const std::size_t number = fields.number();
    if (number >= names_.size()) {
      throw InputError(fmt::format("name {} is not defined", number));
    }
    return names_[number];
  }

  /// Maps the number of each `name` line to the name as the file has it.
  std::vector<NameId> names_;
  /// Maps the name of each function to that name without CUPTI's suffixes.
  std::unordered_map<NameId, NameId> functions_;
  /// A range's `open` and `close` lines may come in either order, so they are paired at the end.
  std::vector<std::pair<std::uint32_t, Range>> opened_;
  std::unordered_map<std::uint32_t, TraceTime> closed_;
};

/// Returns the format's version.
int read_heading(LineFields fields) {
  if (fields.word() != format_name) {
    throw InputError(not_a_trace);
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

/// A profile is read as it streams by. Only a trace, and text with a byte order mark, is held.
Trace read_trace(std::istream& stream) {
  const int first = (stream >> std::ws).peek();
  if (first == '{') {
    Trace trace;
    trace.processes.push_back(read_pytorch_profile(stream));
    return trace;
  }
  if (first != format_name.front() && first < 0xEF) {
    throw InputError(not_a_trace);
  }
  return parse_trace(read_text(stream, max_trace_bytes));
}

}  // namespace

Trace parse_trace(std::string_view text) {
  if (const auto at = text.find_first_not_of(" \t\r\n"); at < text.size() && text[at] == '{') {
    std::istringstream stream{std::string{text}};
    return read_trace(stream);
  }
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
  trace.cut_short = trace.ending.empty();
  return trace;
}

Trace load_trace(const std::filesystem::path& path) {
  try {
    if (!std::filesystem::is_other(path) && std::filesystem::file_size(path) > max_trace_bytes) {
      throw InputError(fmt::format("is larger than the limit of {} MiB", max_trace_bytes >> 20U));
    }
    UnpackedFile file(path);
    Trace trace = read_trace(file.stream());
    file.require_whole();
    if (trace.command.empty()) {
      trace.command = trace.whole_command = path.filename();
    }
    return trace;
  } catch (const InputError& error) {
    throw FileError(path, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    throw FileError(path, error.code().message());
  } catch (const std::system_error& error) {
    throw FileError(path, error.what());
  }
}

}  // namespace gputime::trace
