// Faults that only many, varied or threaded operations bring out.

#include <atomic>
#include <mutex>

#include "harness/faults/cupti_hooks.hpp"
#include "harness/faults/driver_hooks.hpp"
#include "harness/faults/injectors.hpp"

namespace gputime::fault_library {
namespace {

void lock_waits_against_launches() {
  static auto* const lock = new std::mutex;
  around_sync([](auto wait) {
    const std::scoped_lock held{*lock};
    return wait();
  });
  before_launch([](const KernelLaunch&) { const std::scoped_lock held{*lock}; });
}

void ignore_graph_updates() {
  INTERCEPT(cuGraphExecKernelNodeSetParams, [](auto original, auto... arguments) {
    static std::atomic<int> updates = 0;
    return ++updates % 10 == 0 ? CUDA_SUCCESS : original(arguments...);
  });
}

void share_allocations() {
  INTERCEPT(cuMemAllocAsync,
            [](auto /*original*/, CUdeviceptr* memory, std::size_t bytes, CUstream /*stream*/) {
              static const CUdeviceptr only = [bytes] {
                CUdeviceptr made = 0;
                CALL_DRIVER(cuMemAlloc, &made, std::max<std::size_t>(bytes, 16 << 20U));
                return made;
              }();
              *memory = only;
              return CUDA_SUCCESS;
            });
  INTERCEPT(cuMemFreeAsync, [](auto...) { return CUDA_SUCCESS; });
}

void lose_callbacks() {
  static CUpti_CallbackFunc subscribed = nullptr;
  INTERCEPT(cuptiSubscribe, [](auto original, CUpti_SubscriberHandle* handle,
                               CUpti_CallbackFunc callback, void* user) {
    subscribed = callback;
    const auto lossy = [](void* own, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
      static std::atomic<int> callbacks = 0;
      if (++callbacks % 499 != 0) {
        subscribed(own, domain, id, data);
      }
    };
    return original(handle, +lossy, user);
  });
}

void drift_records() {
  alter_records(RecordKind::gpu_work, [](RecordFields& record) {
    static std::uint64_t first_ns = 0;
    first_ns = record.number == 1 ? record.start_ns : first_ns;
    const std::uint64_t late_ns = (std::max(record.start_ns, first_ns) - first_ns) / 1000;
    record.start_ns += late_ns;
    record.end_ns += late_ns;
  });
}

void zero_deep_records() {
  static std::atomic<int> unflushed = 0;
  INTERCEPT(cuptiActivityFlushAll, [](auto original, std::uint32_t flags) {
    const CUptiResult result = original(flags);
    unflushed = 0;
    return result;
  });
  alter_records(RecordKind::gpu_work, [](RecordFields& record) {
    if (++unflushed > 16'384) {
      record.start_ns = record.end_ns = 0;
    }
  });
}

}  // namespace

Injectors program_faults() {
  return {
      {"locked_waits"_fault, lock_waits_against_launches},
      {"stale_graph_updates"_fault, ignore_graph_updates},
      {"shared_allocations"_fault, share_allocations},
      {"lost_callback"_fault, lose_callbacks},
      {"drifting_records"_fault, drift_records},
      {"deep_zero_records"_fault, zero_deep_records},
  };
}

}  // namespace gputime::fault_library
