#pragma once

#include <map>
#include <string>
#include <vector>

#include "trace/analysis/first_use.hpp"
#include "trace/analysis/memory.hpp"
#include "trace/analysis/names.hpp"
#include "trace/analysis/tables.hpp"
#include "trace/analysis/wait_analysis.hpp"

namespace gputime::trace {

/// The figures of one process, which the findings and the reports draw on.
struct Profile {
  /// The process must outlive it.
  explicit Profile(const Process& traced);

  [[nodiscard]] const std::string& name(const auto& named) const { return names[named.name]; }
  [[nodiscard]] CallRole role(const Call& call) const { return roles[call.name]; }
  /// Whether the call created a context or tore one down.
  [[nodiscard]] bool changes_context(const Call& call) const;
  /// Whether its thread made a call of that role since its previous launch.
  [[nodiscard]] bool follows(const Call& launch, CallRole wanted) const;

  const Process* process;
  std::vector<std::string> names;
  std::vector<CallRole> roles;
  SummaryTables tables;
  RangeSummaries ranges;
  std::map<std::uint32_t, MemoryPeaks> memory;
  /// Each in the order of `Process::calls`.
  std::vector<const Call*> creations;
  std::vector<const Call*> teardowns;
  WaitAnalysis waiting;
  std::vector<CallOverhead> call_overheads;
  std::vector<FirstUse> first_uses;

  /// From the first call to the last call or work, without the pauses.
  TraceTime span{};
  /// The same without the stretches in which the program made no use of CUDA.
  TraceTime active_span{};
  /// That without the calls that created contexts and tore them down.
  TraceTime working_span{};
  /// While any GPU ran anything.
  TraceTime gpu_busy{};
  std::uint64_t kernels = 0;
};

}  // namespace gputime::trace
