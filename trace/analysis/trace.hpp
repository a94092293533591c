#pragma once

#include <chrono>
#include <limits>
#include <numeric>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "core/ranges.hpp"
#include "core/sorting.hpp"
#include "trace/trace_format.hpp"

/// A trace after it has been read from its file. Nothing here depends on CUDA.
namespace gputime::trace {

using namespace std::literals;

/// A duration, or a time since tracing began in the process. It is a double so that sums cannot
/// overflow.
using TraceTime = std::chrono::duration<double, std::nano>;
/// An index into `Process::names`. The name 0 is empty, and stands for none.
using NameId = std::uint32_t;

inline constexpr TraceTime forever{std::numeric_limits<double>::infinity()};

struct TimeInterval {
  TraceTime start{};
  TraceTime end{};

  [[nodiscard]] TraceTime length() const { return end - start; }
  [[nodiscard]] TraceTime overlap(const TimeInterval& other) const {
    return std::max(std::min(end, other.end) - std::max(start, other.start), TraceTime{});
  }
  /// The shortest interval that contains both.
  [[nodiscard]] TimeInterval with(const TimeInterval& other) const {
    return {std::min(start, other.start), std::max(end, other.end)};
  }
};

/// A time for each of the first `size` values of an enumeration.
template <typename Enum, std::size_t size>
struct TimesBy {
  [[nodiscard]] TraceTime& operator[](Enum key) { return parts.at(static_cast<std::size_t>(key)); }
  [[nodiscard]] TraceTime operator[](Enum key) const {
    return parts.at(static_cast<std::size_t>(key));
  }
  void operator+=(const TimesBy& other) {
    std::ranges::transform(parts, other.parts, parts.begin(), std::plus{});
  }
  [[nodiscard]] TraceTime total() const { return total_of(parts); }
  [[nodiscard]] Enum greatest() const {
    return static_cast<Enum>(std::ranges::max_element(parts) - parts.begin());
  }

  std::array<TraceTime, size> parts{};
};

/// One call to the CUDA runtime API or driver API.
struct Call {
  TimeInterval time;
  NameId name = 0;
  std::uint32_t correlation = 0;
  std::uint32_t thread = 0;
  /// The error code that the call returned, or 0.
  std::uint16_t result = 0;
  /// Whether the call launched GPU work whose record is invalid.
  bool has_invalid_work = false;
  /// The work that the call launched, as indices in `Process::work`.
  std::uint32_t first_work = 0;
  std::uint32_t end_of_work = 0;
};

struct KernelShape {
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t registers = 0;

  auto operator<=>(const KernelShape&) const = default;
};

/// A kernel, a copy or a memset on the GPU.
struct GpuWork {
  static constexpr std::uint32_t no_call = std::numeric_limits<std::uint32_t>::max();

  TimeInterval time;
  NameId name = 0;
  std::uint32_t correlation = 0;
  std::uint32_t device = 0;
  std::uint32_t stream = 0;
  /// The index in `Process::calls` of the call that launched this work.
  std::uint32_t call = no_call;
  /// Set only for a kernel.
  KernelShape shape;
  /// Set only for a copy or a memset.
  std::uint64_t bytes = 0;
  bool is_kernel = false;
  CopyMemory host_memory = CopyMemory::none_or_unknown;
  /// Whether it was launched before the first recorded call.
  bool predates_calls = false;
};

/// The label of the ranges that PyTorch's profiler opens for the steps of its schedule.
inline constexpr std::string_view profiler_step = "ProfilerStep#N";
/// Whether the label ends in a word for a loop's step, as "train_step" and "iter N" do.
[[nodiscard]] bool names_step(std::string_view label);

/// An NVTX range, or an annotation, an operator or a Python frame in a profile from PyTorch.
struct Range {
  /// Stands for the thread of a start/end range, which belongs to the whole process.
  static constexpr std::uint32_t whole_process = std::numeric_limits<std::uint32_t>::max();

  TimeInterval time;
  NameId name = 0;
  /// The thread that pushed it, or `whole_process`.
  std::uint32_t thread = 0;
  /// The name without its counters. Ranges with one label are summarised together.
  NameId label = 0;
  /// The label, followed by the shapes of an operator's inputs if they were recorded.
  NameId shaped = 0;
  bool is_operator = false;
};

/// Host time that CUPTI reports for JIT compilation, module loading or its own work.
struct Overhead {
  TimeInterval time;
  OverheadKind kind = OverheadKind::jit;
  /// 0 if CUPTI does not name the thread.
  std::uint32_t thread = 0;
};

struct ContextEvent {
  TraceTime time{};
  std::uint32_t thread = 0;
  std::uint32_t context = 0;
  bool created = false;
};

struct MemoryEvent {
  enum class Operation : std::uint8_t { allocate, release, pool, context_gone };

  TraceTime time{};
  Operation kind = Operation::allocate;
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
  /// Whether PyTorch's profiler recorded the process, and not gputime.
  bool from_pytorch = false;
  /// When tracing began, on the wall clock, which all processes share. 0 if tracing never began.
  std::uint64_t origin_ns = 0;
  /// False for a process that only called NVTX.
  bool started_cuda = false;
  /// Whether the process wrote its `end` line, which follows all of its records.
  bool complete = false;
  /// When the process began to exit, if the trace says so.
  TraceTime exit_time = -forever;
  std::vector<std::string> problems;
  std::uint64_t dropped = 0;
  /// The number of records with impossible times. The tables leave them out.
  std::uint64_t invalid = 0;
  /// The number of ranges that were never closed. They are taken to end with the trace.
  std::uint64_t unclosed = 0;

  /// The names of functions, GPU work and ranges. Each appears once.
  std::vector<std::string> names;
  /// Only the calls that are not nested in another, sorted by thread and then by start time.
  std::vector<Call> calls;
  /// Sorted by the launching call and then by start time. Work without a call comes last.
  std::vector<GpuWork> work;
  std::vector<Overhead> overheads;
  /// This list and the four after it are sorted by time.
  std::vector<Range> ranges;
  /// The Python functions that ran, without those of PyTorch itself.
  std::vector<Range> frames;
  std::vector<ContextEvent> contexts;
  std::vector<MemoryEvent> memory;
  /// The periods in which calls and GPU work were recorded. cudaProfilerStop ends a window.
  std::vector<TimeInterval> windows;

  /// Sorts the records as described above, removes the nested calls, and links GPU work to the call
  /// that launched it. `invalid_work` holds the correlation ids of work whose records were invalid.
  void link(std::span<const std::uint32_t> invalid_work);

  /// The GPU work that an element of `calls` launched.
  [[nodiscard]] std::span<const GpuWork> work_of(const Call& call) const {
    return {work.begin() + call.first_work, work.begin() + call.end_of_work};
  }
  [[nodiscard]] TraceTime gpu_time_of(const Call& call) const {
    return total_of(work_of(call), [](const GpuWork& each) { return each.time.length(); });
  }
  /// The calls that a thread began within the interval.
  [[nodiscard]] std::span<const Call> calls_within(std::uint32_t thread,
                                                   TimeInterval interval) const;
  /// The call that the thread was in at that moment, or null.
  [[nodiscard]] const Call* call_at(std::uint32_t thread, TraceTime moment) const;
  /// The previous call of the same thread, or null.
  [[nodiscard]] const Call* previous(const Call& call) const;
  /// The call that launched the work, or that an entry of the account names, or null.
  [[nodiscard]] const Call* call_of(const auto& item) const {
    return item.call == GpuWork::no_call ? nullptr : &calls[item.call];
  }
  [[nodiscard]] std::uint32_t index_of(const Call& call) const {
    return static_cast<std::uint32_t>(&call - calls.data());
  }
  /// The threads that made calls, in ascending order.
  [[nodiscard]] std::vector<std::uint32_t> threads() const;
  /// For each window, the time from its first call to the end of its last call or GPU work. An
  /// unused window's interval ends before it starts. There is at least one interval.
  [[nodiscard]] std::vector<TimeInterval> used_periods() const;
  /// The index of the last window that began at or before that moment.
  [[nodiscard]] std::size_t window_at(TraceTime moment) const;

  [[nodiscard]] bool has_records() const { return !calls.empty() || !work.empty(); }
};

struct Trace {
  /// The program and its script. `whole_command` has any other arguments that the file holds.
  std::string command;
  std::string whole_command;
  /// How the program ended, such as "exited with status 0". Empty if the file does not say.
  std::string ending;
  bool cut_short = false;
  std::vector<Process> processes;
  /// The program's descendants that were still running when it ended, each as "name (pid)".
  std::vector<std::string> survivors;
};

/// Sorts the intervals, joins those that overlap or touch, and drops those that end before they
/// start.
[[nodiscard]] std::vector<TimeInterval> merged(std::vector<TimeInterval> intervals);
/// The time that at least one of the intervals covers.
[[nodiscard]] TraceTime covered(std::vector<TimeInterval> intervals);

/// All of the process's GPU work, sorted by its start or by its end.
[[nodiscard]] inline std::vector<const GpuWork*> work_by(const Process& process,
                                                         TraceTime TimeInterval::* moment) {
  std::vector<const GpuWork*> all(process.work.size());
  std::iota(all.begin(), all.end(), process.work.data());
  order(all, [&](const GpuWork* work) { return work->time.*moment; });
  return all;
}

/// Answers which ranges a thread had open at any moment.
class OpenRanges {
 public:
  /// The ranges are null if none was open.
  struct Stack {
    /// When a range next opens or closes on the thread.
    TraceTime until = forever;
    const Range* innermost = nullptr;
    const Range* outermost = nullptr;
    /// The innermost that is not an operator.
    const Range* annotation = nullptr;
  };

  OpenRanges(const std::vector<Range>& ranges, std::uint32_t main_thread);

  /// `thread` may be `Range::whole_process`.
  [[nodiscard]] Stack at(std::uint32_t thread, TraceTime moment) const;
  /// What the program was doing: the thread's own stack, or else the main thread's, or else the
  /// process's.
  [[nodiscard]] Stack around(std::uint32_t thread, TraceTime moment) const;

 private:
  std::uint32_t main_thread_;
  /// Each thread's stacks, in the order of time. The last one lasts for ever.
  std::map<std::uint32_t, std::vector<Stack>> stacks_;
};

}  // namespace gputime::trace
