#include "harness/faults/cupti_hooks.hpp"

namespace gputime::fault_library {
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

void alter_records(RecordKind kind, const std::function<void(RecordFields&)>& hook) {
  // These need no lock, because the program reads buffers on one thread at a time.
  static std::int64_t seen = 0;
  static int deliveries_left = 0;
  const auto altered = [=](RecordKind its_kind, RecordFields fields) {
    if (its_kind == kind) {
      fields.number = ++seen;
      hook(fields);
    }
    deliveries_left = fields.deliveries;
    return fields;
  };
  const auto alter_work = [=](auto& work) -> decltype(void(work.start)) {
    const RecordFields fields =
        altered(traces_calls(work.kind) ? RecordKind::call : RecordKind::gpu_work,
                {work.start, work.end, work.correlationId});
    work.start = fields.start_ns;
    work.end = fields.end_ns;
    work.correlationId = fields.correlation;
  };
  const auto alter_range = [=](cupti::MarkerRecord& marker) {
    const bool ends = (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) == 0;
    marker.timestamp = altered(RecordKind::range, {marker.timestamp, 0, marker.id, ends}).start_ns;
  };
  INTERCEPT(cuptiActivityRegisterCallbacks, [](auto original, auto request, auto complete) {
    seen = 0;
    return original(request, complete);
  });
  INTERCEPT(cuptiActivityGetNextRecord, [=](auto original, auto buffer, auto size, auto record) {
    // `*record` is also CUPTI's place in the buffer, so leaving it unchanged repeats the record.
    while (deliveries_left == 0) {
      if (const CUptiResult result = original(buffer, size, record); result != CUPTI_SUCCESS) {
        return result;
      }
      deliveries_left = 1;
      visit_record(**record, alter_work);
      visit_record(**record, alter_range);
    }
    --deliveries_left;
    return CUPTI_SUCCESS;
  });
}

}  // namespace gputime::fault_library
