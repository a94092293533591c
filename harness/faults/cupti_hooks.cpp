#include "harness/faults/cupti_hooks.hpp"

#include <utility>
#include <vector>

namespace gputime::fault_library {
namespace {

/// The hooks need no lock, because the program reads buffers on one thread at a time.
struct RecordHook {
  RecordKind kind;
  std::function<void(RecordFields&)> alter;
  std::int64_t seen = 0;
};

std::vector<RecordHook>& record_hooks() {
  static auto* const hooks = new std::vector<RecordHook>;
  return *hooks;
}

RecordFields pass_through_hooks(RecordKind kind, RecordFields fields) {
  for (RecordHook& hook : record_hooks()) {
    if (hook.kind == kind) {
      fields.number = ++hook.seen;
      hook.alter(fields);
    }
  }
  return fields;
}

/// Returns how often the record is to be delivered.
int alter_record(CUpti_Activity& record) {
  RecordFields fields{};
  visit_record(record, [&](auto& work) -> decltype(void(work.start)) {
    fields = pass_through_hooks(traces_calls(record.kind) ? RecordKind::call : RecordKind::gpu_work,
                                {work.start, work.end, work.correlationId});
    work.start = fields.start_ns;
    work.end = fields.end_ns;
    work.correlationId = fields.correlation;
  });
  visit_record(record, [&](cupti::MarkerRecord& marker) {
    const bool starts = (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0;
    fields = pass_through_hooks(starts ? RecordKind::range_start : RecordKind::range_end,
                                {marker.timestamp, 0, marker.id});
    marker.timestamp = fields.start_ns;
  });
  return fields.deliveries;
}

void intercept_records() {
  INTERCEPT(cuptiActivityRegisterCallbacks, [](auto original, auto request, auto complete) {
    for (RecordHook& hook : record_hooks()) {
      hook.seen = 0;
    }
    return original(request, complete);
  });
  INTERCEPT(cuptiActivityGetNextRecord, [](auto original, std::uint8_t* buffer, std::size_t size,
                                           CUpti_Activity** record) {
    // `*record` is also CUPTI's place in the buffer, so leaving it unchanged repeats the record.
    static int deliveries_left = 0;
    while (deliveries_left == 0) {
      if (const CUptiResult result = original(buffer, size, record); result != CUPTI_SUCCESS) {
        return result;
      }
      deliveries_left = alter_record(**record);
    }
    --deliveries_left;
    return CUPTI_SUCCESS;
  });
}

}  // namespace

const TracingState& watch_tracing() {
  static TracingState state;
  INTERCEPT(cuptiActivityEnable, [](auto original, CUpti_ActivityKind kind) {
    if (traces_kernels(kind)) {
      state = {state.attaches + 1, true};
    }
    return original(kind);
  });
  INTERCEPT(cuptiActivityDisable, [](auto original, CUpti_ActivityKind kind) {
    state.enabled = state.enabled && !traces_kernels(kind);
    return original(kind);
  });
  return state;
}

void alter_records(RecordKind kind, std::function<void(RecordFields&)> hook) {
  if (record_hooks().empty()) {
    intercept_records();
  }
  record_hooks().push_back({kind, std::move(hook)});
}

void alter_whole_records(void (*hook)(CUpti_Activity&)) {
  INTERCEPT(cuptiActivityGetNextRecord,
            [hook](auto original, std::uint8_t* buffer, std::size_t size, CUpti_Activity** record) {
              const CUptiResult result = original(buffer, size, record);
              if (result == CUPTI_SUCCESS) {
                hook(**record);
              }
              return result;
            });
}

}  // namespace gputime::fault_library
