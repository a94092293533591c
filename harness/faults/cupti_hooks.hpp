#pragma once

#include <cupti.h>

#include <cstdint>
#include <functional>

#include "harness/cupti/decoder.hpp"
#include "harness/faults/interception.hpp"

/// The points in CUPTI's API at which several faults act.
namespace gputime::fault_library {

[[nodiscard]] constexpr bool traces_kernels(CUpti_ActivityKind kind) {
  return kind == CUPTI_ACTIVITY_KIND_KERNEL || kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
}

[[nodiscard]] constexpr bool traces_calls(CUpti_ActivityKind kind) {
  return kind == CUPTI_ACTIVITY_KIND_RUNTIME || kind == CUPTI_ACTIVITY_KIND_DRIVER;
}

/// Calls `alter` with the record as its own type, if `alter` accepts that type.
void visit_record(CUpti_Activity& record, const auto& alter) {
  const auto offer = [&]<typename Typed>(bool is_of_type, Typed* typed) {
    if constexpr (requires { alter(*typed); }) {
      if (is_of_type) {
        alter(*typed);
      }
    }
  };
  offer(traces_kernels(record.kind), reinterpret_cast<cupti::KernelRecord*>(&record));
  offer(traces_calls(record.kind), reinterpret_cast<CUpti_ActivityAPI*>(&record));
  offer(record.kind == CUPTI_ACTIVITY_KIND_MEMCPY, reinterpret_cast<cupti::CopyRecord*>(&record));
  offer(record.kind == CUPTI_ACTIVITY_KIND_MEMSET, reinterpret_cast<cupti::MemsetRecord*>(&record));
  offer(record.kind == CUPTI_ACTIVITY_KIND_MEMORY2,
        reinterpret_cast<cupti::MemoryRecord*>(&record));
  offer(record.kind == CUPTI_ACTIVITY_KIND_MARKER, reinterpret_cast<cupti::MarkerRecord*>(&record));
}

struct TracingState {
  /// How often kernel tracing has been enabled.
  int attaches = 0;
  bool enabled = false;
};

/// Follows the program's calls of CUPTI from now on.
[[nodiscard]] const TracingState& watch_tracing();

/// The fields of a kernel, copy, memset, API or NVTX record that a fault may change.
struct RecordFields {
  std::uint64_t start_ns;
  std::uint64_t end_ns;
  /// For a range, the id that its start and its end share.
  std::uint32_t correlation;
  bool ends_range = false;
  /// The record's position among those that the hook sees. It restarts from 1 at each attach.
  std::int64_t number = 0;
  /// How often the program gets the record: 0, 1 or 2 times.
  int deliveries = 1;
};

enum class RecordKind : std::uint8_t { gpu_work, call, range };

/// Passes each record of that kind through `hook` as the program reads it from a buffer. A fault
/// can have only one such hook.
void alter_records(RecordKind kind, const std::function<void(RecordFields&)>& hook);

}  // namespace gputime::fault_library
