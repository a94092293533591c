#pragma once

#include "trace/analysis/account/account.hpp"
#include "trace/analysis/api_functions.hpp"
#include "trace/analysis/call_analysis.hpp"
#include "trace/analysis/tables.hpp"

namespace gputime::trace {

/// Everything that is computed for one process. The findings and the reports are made from it.
struct Profile {
  /// The process must outlive the profile.
  explicit Profile(const Process& traced);

  [[nodiscard]] const std::string& name(const auto& named) const { return names[named.name]; }
  [[nodiscard]] CallRole role(const Call& call) const { return roles[call.name]; }
  /// Whether the call created a context or tore one down.
  [[nodiscard]] bool changes_context(const Call& call) const;
  [[nodiscard]] OverheadTimes overhead_in(const Call& call) const;
  /// Whether `holds` for a call from this one to the thread's next launch, or with `direction` -1
  /// from the one before it to the last launch. It looks at 64 calls at most.
  [[nodiscard]] bool is_near(const Call& from, int direction, const auto& holds) const {
    std::size_t index = process->index_of(from) - std::size_t{direction < 0};
    for (int left = 64; left-- > 0 && index < process->calls.size(); index += direction) {
      const Call& call = process->calls[index];
      if (call.thread != from.thread || holds(call) || launches(role(call))) {
        return call.thread == from.thread && holds(call);
      }
    }
    return false;
  }
  /// The same for a call with the wanted role.
  [[nodiscard]] bool has_near(const Call& from, int direction, CallRole wanted) const {
    return is_near(from, direction, [&](const Call& call) { return role(call) == wanted; });
  }
  /// Whether the call asks once more if the GPU is done, which is a way to wait.
  [[nodiscard]] bool polls(const Call& call) const {
    const Call* const last = process->previous(call);
    return role(call) == CallRole::query && last != nullptr && last->result == not_ready;
  }
  /// Whether the call is a launch that only added its kernel to a graph.
  [[nodiscard]] bool was_captured(const Call& call) const;
  /// Whether the call uploads the program's data, and not just a few constants.
  [[nodiscard]] bool uploads_data(const Call& call) const;
  /// Whether the call is a synchronization in which a pool gave memory back.
  [[nodiscard]] bool shrinks_pool(const Call& call) const;
  /// Whether the ranges are operators, or are in a named domain such as "NCCL:", as a library's
  /// are.
  [[nodiscard]] bool is_from_library(const RangeSummary& range) const;
  /// Calls `visit(call, time)` for each of the part's entries in the main work that names a call.
  void each_idle(std::optional<AccountPart> part, const auto& visit) const {
    const auto take = [&](const AccountEntry& entry, const TimeInterval& time) {
      if (entry.part == part && entry.call != GpuWork::no_call) {
        visit(process->calls[entry.call], time);
      }
    };
    account.each_within(account.working, take);
  }

  const Process* process;
  std::vector<std::string> names;
  std::vector<CallRole> roles;
  SummaryTables tables;
  /// The periods, in order, in which some stream was being captured into a graph.
  std::vector<TimeInterval> captures;
  OpenRanges open_ranges;
  OpenRanges open_frames;
  /// Whether the trace has operators or Python frames.
  bool names_code;
  RangeSummaries ranges;
  MemoryUse memory;
  /// The calls that created or destroyed a context, in the order of `Process::calls`.
  std::vector<const Call*> creations;
  std::vector<const Call*> teardowns;
  WaitAnalysis waiting;
  std::vector<const Overhead*> overheads_outside_calls;
  CallOverheads call_overheads;
  std::vector<FirstUse> first_uses;
  /// The passes of the loop that the launches show, if they show one.
  std::vector<Range> repeats;
  TimeAccount account;
  std::optional<LoopSteps> steps;

  /// The time during which at least one GPU was running work.
  TraceTime gpu_busy{};
  /// From the start of the first work to the end of the last.
  TraceTime gpu_span{};
  std::uint64_t kernels = 0;
};

}  // namespace gputime::trace
