#include "harness/cupti/buffers.hpp"
#include "harness/faults/cupti_hooks.hpp"
#include "harness/faults/injectors.hpp"

namespace gputime::fault_library {
namespace {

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

void change_names(CUpti_Activity& record) {
  visit_record(record, [](auto& named) -> decltype(void(named.name)) {
    if (named.name != nullptr && *named.name != '\0') {
      ++named.name;
    }
  });
  visit_record(record, [](CUpti_ActivityAPI& call) { ++call.cbid; });
}

void merge_streams(CUpti_Activity& record) {
  visit_record(record, [](auto& work) -> decltype(void(work.streamId)) { work.streamId = 7; });
}

void swap_grid(CUpti_Activity& record) {
  visit_record(record, [](cupti::KernelRecord& kernel) {
    const std::int32_t width = kernel.gridX;
    kernel.gridX = kernel.gridY;
    kernel.gridY = width;
  });
}

void double_sizes(CUpti_Activity& record) {
  visit_record(record, [](auto& sized) -> decltype(void(sized.bytes)) { sized.bytes *= 2; });
}

std::uint32_t first_thread(std::uint32_t thread) {
  static const std::uint32_t first = thread;
  return first;
}

void merge_threads(CUpti_Activity& record) {
  visit_record(record,
               [](CUpti_ActivityAPI& call) { call.threadId = first_thread(call.threadId); });
  visit_record(record, [](cupti::MarkerRecord& marker) {
    marker.objectId.pt.threadId = first_thread(marker.objectId.pt.threadId);
  });
}

}  // namespace

bool inject_field_fault(Fault fault) {
  switch (fault) {
    case Fault::wrong_names:
      alter_whole_records(change_names);
      return true;
    case Fault::wrong_streams:
      alter_whole_records(merge_streams);
      return true;
    case Fault::wrong_shapes:
      alter_whole_records(swap_grid);
      return true;
    case Fault::wrong_sizes:
      alter_whole_records(double_sizes);
      return true;
    case Fault::wrong_threads:
      alter_whole_records(merge_threads);
      return true;
    default:
      return false;
  }
}

}  // namespace gputime::fault_library
