#include "harness/faults/cupti_hooks.hpp"
#include "harness/faults/injectors.hpp"
#include "harness/faults/interception.hpp"

namespace gputime::fault_library {
namespace {

/// Passes each record that the program reads to those of the hooks that accept its type.
Injector on_fields(auto... hooks) {
  return [=] {
    INTERCEPT(cuptiActivityGetNextRecord, [=](auto original, auto buffer, auto size, auto record) {
      const CUptiResult result = original(buffer, size, record);
      if (result == CUPTI_SUCCESS) {
        (visit_record(**record, hooks), ...);
      }
      return result;
    });
  };
}

std::uint32_t first_thread(std::uint32_t thread) {
  static const std::uint32_t first = thread;
  return first;
}

}  // namespace

Injectors field_faults() {
  const auto cut_name = [](auto& named) -> decltype(void(named.name)) {
    named.name += named.name != nullptr && *named.name != '\0' ? 1 : 0;
  };
  const auto swap_grid = [](cupti::KernelRecord& kernel) {
    const std::int32_t width = kernel.gridX;
    kernel.gridX = kernel.gridY;
    kernel.gridY = width;
  };
  const auto move_call = [](CUpti_ActivityAPI& call) {
    call.threadId = first_thread(call.threadId);
  };
  const auto move_range = [](cupti::MarkerRecord& marker) {
    marker.objectId.pt.threadId = first_thread(marker.objectId.pt.threadId);
  };
  return {
      {"wrong_names"_fault, on_fields(cut_name, [](CUpti_ActivityAPI& call) { ++call.cbid; })},
      {"wrong_streams"_fault,
       on_fields([](auto& work) -> decltype(void(work.streamId)) { work.streamId = 7; })},
      {"wrong_shapes"_fault, on_fields(swap_grid)},
      {"wrong_sizes"_fault,
       on_fields([](auto& work) -> decltype(void(work.bytes)) { work.bytes *= 2; })},
      {"wrong_threads"_fault, on_fields(move_call, move_range)},
  };
}

}  // namespace gputime::fault_library
