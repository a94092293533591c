#include "trace/analysis/process_reader.hpp"

#include <fmt/format.h>

#include "trace/analysis/api_functions.hpp"
#include "trace/analysis/labels.hpp"
#include "trace/analysis/link.hpp"

namespace gputime::trace {
namespace {

using namespace std::chrono_literals;

/// A valid time can be negative: a call may have begun before tracing did, and the wall clock may
/// be set back. A missing time stamp is decades too early, and so falls below this limit.
constexpr TraceTime earliest = -1h;
/// Up to this limit, a double represents every nanosecond exactly.
constexpr TraceTime latest = 100 * 24h;

}  // namespace

ProcessReader::ProcessReader(LineFields fields, int version) {
  // Version 1 has no `cuda` line.
  process_.started_cuda = version == 1;
  process_.pid = fields.number();
  process_.serial = fields.number() != 0;
  process_.program = fields.text();
}

void ProcessReader::take(std::string_view kind, LineFields& fields) {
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
  } else if (kind == "allocate") {
    take_memory(fields, MemoryEvent::Operation::allocate);
  } else if (kind == "release") {
    take_memory(fields, MemoryEvent::Operation::release);
  } else if (kind == "pool") {
    take_memory(fields, MemoryEvent::Operation::pool_size);
  } else {
    take_state(kind, fields);
  }
}

void ProcessReader::take_state(std::string_view kind, LineFields& fields) {
  if (kind == "name") {
    take_name(fields);
  } else if (kind == "created" || kind == "destroyed") {
    take_context(fields, kind == "created");
  } else if (kind == "resume" || kind == "pause") {
    take_resume_or_pause(fields.time(), kind == "resume");
  } else if (kind == "origin") {
    process_.origin_ns = fields.number<std::uint64_t>();
  } else if (kind == "cuda") {
    process_.started_cuda = true;
  } else if (kind == "lost") {
    // Taking the maximum keeps an overflow from turning the count into 0.
    const auto more = fields.number<std::uint64_t>();
    process_.dropped = std::max({process_.dropped + more, process_.dropped, more});
  } else if (kind == "problem") {
    process_.problems.emplace_back(fields.text());
  } else if (kind == "exit") {
    if (const TraceTime moment = fields.time(); accept({moment, moment})) {
      process_.exit_time = moment;
    }
  } else if (kind == "end") {
    process_.complete = true;
  } else {
    throw InputError(fmt::format("unknown kind of line \"{:.20}\"", kind));
  }
}

void ProcessReader::take_name(LineFields& fields) {
  if (fields.number() != names_.size()) {
    throw InputError(fmt::format("the next name must have the number {}", names_.size()));
  }
  names_.push_back(intern(fields.text()));
}

void ProcessReader::take_call(LineFields& fields) {
  const std::size_t number = defined_name(fields);
  const auto [function, is_new] = functions_.try_emplace(number);
  if (is_new) {
    function->second = intern(std::string{function_name(process_.names[names_[number]])});
  }
  Call call{.name = function->second, .correlation = fields.number()};
  call.time = fields.interval();
  call.thread = fields.number();
  call.result = static_cast<std::uint16_t>(
      std::min<std::uint32_t>(fields.number(), std::numeric_limits<std::uint16_t>::max()));
  if (accept(call.time)) {
    process_.calls.push_back(call);
  }
}

void ProcessReader::take_work(LineFields& fields, bool is_kernel) {
  GpuWork work{
      .name = names_[defined_name(fields)], .correlation = fields.number(), .is_kernel = is_kernel};
  work.time = fields.interval();
  work.device = fields.number();
  work.stream = fields.number();
  if (is_kernel) {
    work.shape = {{fields.number(), fields.number(), fields.number()},
                  {fields.number(), fields.number(), fields.number()},
                  fields.number()};
  } else {
    work.bytes = fields.number<std::uint64_t>();
    work.host_memory = static_cast<CopyMemory>(fields.at_end() ? 0 : fields.number<std::uint8_t>());
    if (work.host_memory > CopyMemory::pinned) {
      throw InputError("the kind of host memory must be 0, 1 or 2");
    }
  }
  // A kernel of zero length is invalid. Serial tracing reports the kernels of a graph that way.
  const bool instant = is_kernel && work.time.length() == TraceTime{};
  process_.invalid += instant ? 1 : 0;
  if (!instant && accept(work.time)) {
    process_.work.push_back(work);
  } else {
    invalid_work_.push_back(work.correlation);
  }
}

void ProcessReader::take_range(LineFields& fields, bool of_process) {
  const std::uint32_t id = fields.number();
  Range range{.time = {.start = fields.time()}};
  range.thread = of_process ? Range::whole_process : fields.number();
  range.name = intern(fields.text());
  opened_.emplace_back(id, range);
}

void ProcessReader::take_overhead(LineFields& fields) {
  const auto kind = value_named(enumerators<OverheadKind>, fields.word());
  if (!kind) {
    throw InputError("the kind of a cost must be jit, profiler or loading");
  }
  Overhead overhead{.kind = *kind, .thread = fields.number()};
  overhead.time = fields.interval();
  if (accept(overhead.time)) {
    process_.overheads.push_back(overhead);
  }
}

void ProcessReader::take_context(LineFields& fields, bool created) {
  const ContextEvent event{fields.time(), fields.number(), fields.number(), created};
  if (accept({event.time, event.time})) {
    process_.contexts.push_back(event);
    if (!created) {
      process_.memory.push_back({.time = event.time,
                                 .kind = MemoryEvent::Operation::context_gone,
                                 .context = event.context});
    }
  }
}

void ProcessReader::take_memory(LineFields& fields, MemoryEvent::Operation kind) {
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
    process_.memory.push_back(event);
  }
}

void ProcessReader::take_resume_or_pause(TraceTime moment, bool resumes) {
  auto& windows = process_.windows;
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

void ProcessReader::close_ranges() {
  for (const auto& [id, moment] : closed_) {
    last_moment_ = moment < latest ? std::max(last_moment_, moment) : last_moment_;
  }
  const auto& windows = process_.windows;
  for (auto& [id, range] : opened_) {
    const auto closed = closed_.find(id);
    const bool closes = closed != closed_.end();
    range.time.end = closes ? closed->second : std::max(last_moment_, range.time.start);
    if (!accept(range.time) || windows.empty()) {
      continue;
    }
    const TimeInterval& window = windows[process_.window_at(range.time.end)];
    if (window.start <= range.time.end && range.time.start <= window.end) {
      process_.ranges.push_back(range);
      process_.unclosed += closes ? 0 : 1;
    }
  }
}

NameId ProcessReader::intern(std::string_view text) {
  if (const auto known = interned_.find(text); known != interned_.end()) {
    return known->second;
  }
  const auto name = static_cast<NameId>(process_.names.size());
  interned_.emplace(text, name);
  process_.names.emplace_back(text);
  return name;
}

std::size_t ProcessReader::defined_name(LineFields& fields) const {
  const std::size_t number = fields.number();
  if (number >= names_.size()) {
    throw InputError(fmt::format("name {} is not defined", number));
  }
  return number;
}

bool ProcessReader::accept(TimeInterval interval) {
  const bool valid =
      earliest < interval.start && interval.start <= interval.end && interval.end < latest;
  process_.invalid += valid ? 0 : 1;
  last_moment_ = valid ? std::max(last_moment_, interval.end) : last_moment_;
  return valid;
}

Process ProcessReader::finish() && {
  close_ranges();
  assign_labels(process_, [this](const std::string& label) { return intern(label); });
  link(process_, invalid_work_);
  return std::move(process_);
}

}  // namespace gputime::trace
