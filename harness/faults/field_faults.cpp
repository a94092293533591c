#include "harness/faults/cupti_hooks.hpp"
#include "harness/faults/injectors.hpp"

namespace gputime::fault_library {
namespace {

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

Injectors field_faults() {
  return {
      {"wrong_names"_fault, [] { alter_whole_records(change_names); }},
      {"wrong_streams"_fault, [] { alter_whole_records(merge_streams); }},
      {"wrong_shapes"_fault, [] { alter_whole_records(swap_grid); }},
      {"wrong_sizes"_fault, [] { alter_whole_records(double_sizes); }},
      {"wrong_threads"_fault, [] { alter_whole_records(merge_threads); }},
  };
}

}  // namespace gputime::fault_library
