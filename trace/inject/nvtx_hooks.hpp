#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "trace/inject/spool.hpp"
#include "trace/inject/trace_clock.hpp"

namespace gputime::trace {

/// What one process needs to write NVTX ranges as trace lines.
struct RangeWriter {
  Spool* spool;
  const TraceClock* clock;
  std::mutex mutex;
  /// The open ranges of each thread and domain. They are not thread_local, because a program may
  /// pop a range after its thread's objects have been destroyed.
  std::map<std::pair<std::int64_t, std::string>, std::vector<std::uint32_t>> stacks;
};

/// Returns the calling process's writer, or null if the process is not traced.
using RangeWriterSource = RangeWriter*() noexcept;

/// Makes one of the program's NVTX modules send its ranges to the writer. `export_table` is what
/// NVTX passes to InitializeInjectionNvtx2. Returns false if the module offers no table.
///
/// CUPTI could record the ranges too. But then a program's first range would start CUPTI, and no
/// child that the program forks after that could be traced.
[[nodiscard]] bool hook_nvtx(void* export_table, RangeWriterSource* source) noexcept;

}  // namespace gputime::trace
