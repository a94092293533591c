#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "trace/trace_format.hpp"

/// A trace as it was read. Nothing here knows CUDA.
namespace gputime::trace {

/// A moment since its process began to trace, or a length. Sums of these cannot overflow.
using TraceTime = std::chrono::duration<double, std::nano>;
/// An index into `Process::names`.
using NameId = std::uint32_t;

inline constexpr TraceTime forever{std::numeric_limits<double>::infinity()};

struct TimeInterval {
  TraceTime start{};
  TraceTime end{};

  [[nodiscard]] TraceTime length() const { return end - start; }
  [[nodiscard]] TraceTime overlap(const TimeInterval& other) const {
    return std::max(std::min(end, other.end) - std::max(start, other.start), TraceTime{});
  }
};

/// A call of the runtime or the driver.
struct Call {
  TimeInterval time;
  NameId name = 0;
  std::uint32_t correlation = 0;
  std::uint32_t thread = 0;
  bool failed = false;
  /// Whether it launched work whose record is invalid.
  bool has_invalid_work = false;
  /// Where its work begins in `Process::work`, if it has any.
  std::uint32_t first_work = 0;
};

struct KernelShape {
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t registers = 0;

  bool operator==(const KernelShape&) const = default;
};

/// A kernel, a copy or a memset on the GPU.
struct GpuWork {
  static constexpr std::uint32_t no_call = std::numeric_limits<std::uint32_t>::max();

  TimeInterval time;
  NameId name = 0;
  std::uint32_t correlation = 0;
  std::uint32_t device = 0;
  std::uint32_t stream = 0;
  /// The index of the call that launched it.
  std::uint32_t call = no_call;
  /// Of a kernel.
  KernelShape shape;
  /// Of a copy or a memset.
  std::uint64_t bytes = 0;
  bool is_kernel = false;

  [[nodiscard]] bool on_one_thread() const {
    constexpr std::array<std::uint32_t, 3> one{1, 1, 1};
    return shape.grid == one && shape.block == one;
  }
};

/// An NVTX range, of the thread that opened it.
struct Range {
  TimeInterval time;
  NameId name = 0;
  std::uint32_t thread = 0;
};

struct Overhead {
  TimeInterval time;
  OverheadKind kind = OverheadKind::jit;
  /// 0 where CUPTI does not say.
  std::uint32_t thread = 0;
};

struct ContextEvent {
  TraceTime time{};
  std::uint32_t thread = 0;
  std::uint32_t context = 0;
  bool created = false;
};

struct MemoryEvent {
  enum class Kind : std::uint8_t { allocate, release, pool_size, context_gone };

  TraceTime time{};
  Kind kind = Kind::allocate;
  bool pooled = false;
  std::uint32_t device = 0;
  std::uint32_t context = 0;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

struct Process {
  std::uint32_t pid = 0;
  std::string program;
  bool serial = false;
  /// Its time 0 on CUPTI's clock, which all processes share. 0 if it never began to trace.
  std::uint64_t origin_ns = 0;
  /// Whether it lived to write its last line.
  bool complete = false;
  std::vector<std::string> problems;
  std::uint64_t dropped = 0;
  /// Records with impossible times. They are in no table.
  std::uint64_t invalid = 0;
  /// Ranges that never closed. They end where the trace does.
  std::uint64_t unclosed = 0;

  /// No two are alike.
  std::vector<std::string> names;
  /// Outermost calls only, by thread and then by start.
  std::vector<Call> calls;
  /// By call and then by start, so work without a call comes last.
  std::vector<GpuWork> work;
  std::vector<Overhead> overheads;
  /// By start, as are all that follow.
  std::vector<Range> ranges;
  std::vector<ContextEvent> contexts;
  std::vector<MemoryEvent> memory;
  /// When calls and work were recorded.
  std::vector<TimeInterval> windows;

  /// What a stretch of `calls` launched.
  [[nodiscard]] std::span<const GpuWork> work_of(std::span<const Call> some_calls) const;
  [[nodiscard]] std::span<const GpuWork> work_of(const Call& call) const {
    return work_of({&call, 1});
  }
  /// The calls that a thread began within the interval.
  [[nodiscard]] std::span<const Call> calls_within(std::uint32_t thread,
                                                   TimeInterval interval) const;
  /// The call that the thread was in at that moment, or null.
  [[nodiscard]] const Call* call_at(std::uint32_t thread, TraceTime moment) const;
  /// The same thread's call before it, or null.
  [[nodiscard]] const Call* previous(const Call& call) const;
  /// The index of the last window that began by then.
  [[nodiscard]] std::size_t window_at(TraceTime moment) const;
};

struct Trace {
  std::string command;
  /// As "exited with status 0". Empty if the file is cut short.
  std::string ending;
  std::vector<Process> processes;
};

/// The time that at least one of the intervals covers.
[[nodiscard]] TraceTime covered(std::vector<TimeInterval> intervals);

}  // namespace gputime::trace
