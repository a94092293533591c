#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <csignal>
#include <utility>

#include "harness/faults/cupti_hooks.hpp"
#include "harness/faults/driver_hooks.hpp"
#include "harness/faults/injectors.hpp"

namespace gputime::fault_library {
namespace {

void refuse_buffers_after_first() {
  static CUpti_BuffersCallbackRequestFunc give_buffer = nullptr;
  static std::atomic<int> requests = 0;
  INTERCEPT(cuptiActivityRegisterCallbacks, [](auto original, auto request, auto complete) {
    give_buffer = request;
    requests = 0;
    const auto first_only = [](std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
      *buffer = nullptr;
      *size = *max_records = 0;
      if (requests++ == 0) {
        give_buffer(buffer, size, max_records);
      }
    };
    return original(first_only, complete);
  });
}

void ignore_second_attach() {
  INTERCEPT(cuptiActivityEnable, [](auto original, CUpti_ActivityKind kind) {
    static int attaches = 0;
    return traces_kernels(kind) && attaches++ > 0 ? CUPTI_SUCCESS : original(kind);
  });
}

void swap_tracing_modes() {
  const auto swapped = [](auto original, CUpti_ActivityKind kind) {
    if (kind == CUPTI_ACTIVITY_KIND_KERNEL) {
      return original(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    }
    return original(traces_kernels(kind) ? CUPTI_ACTIVITY_KIND_KERNEL : kind);
  };
  INTERCEPT(cuptiActivityEnable, swapped);
  INTERCEPT(cuptiActivityDisable, swapped);
}

void slow_first_launch_after_attach() {
  before_launch([tracing = &watch_tracing()](KernelLaunch&) {
    static std::atomic<int> attaches_paid = 0;
    if (attaches_paid.exchange(tracing->attaches) != tracing->attaches) {
      stall(85ms);
    }
  });
}

/// NVTX lets its tool fill a table of functions. This wraps one entry after CUPTI has done so.
void slow_range_pushes() {
  static nvtxRangePushA_impl_fntype push = nullptr;
  intercept<int(NvtxGetExportTableFunc_t)>(
      "InitializeInjectionNvtx2", [](auto original, NvtxGetExportTableFunc_t export_table) {
        const int result = original(export_table);
        NvtxFunctionTable table = nullptr;
        unsigned size = 0;
        const auto* const callbacks =
            static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
        if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size) == 0) {
          give_up("NVTX has no table of functions");
        }
        push = std::exchange(
            *reinterpret_cast<nvtxRangePushA_impl_fntype*>(table[NVTX_CBID_CORE_RangePushA]),
            [](const char* label) {
              stall(10us);
              return push(label);
            });
        return result;
      });
}

void subscribe_a_rival_first() {
  INTERCEPT(cuptiSubscribe, [](auto original, auto* subscriber, auto callback, void* data) {
    static CUpti_SubscriberHandle rival = nullptr;
    if (rival == nullptr && original(&rival, callback, data) != CUPTI_SUCCESS) {
      give_up("the rival profiler cannot subscribe to CUPTI");
    }
    return original(subscriber, callback, data);
  });
}

}  // namespace

Injectors tracing_faults() {
  return {
      {"refused_buffer"_fault, refuse_buffers_after_first},
      {"deaf_after_reattach"_fault, ignore_second_attach},
      {"swapped_tracing"_fault, swap_tracing_modes},
      {"costly_tracing"_fault,
       [] {
         before_launch(
             [tracing = &watch_tracing()](KernelLaunch&) { stall(tracing->enabled ? 20us : 0us); });
       }},
      {"growing_tracing"_fault,
       [] {
         before_launch([tracing = &watch_tracing()](KernelLaunch&) {
           static thread_local std::pair<int, int> session_and_launches;
           auto& [session, launches] = session_and_launches;
           launches =
               std::exchange(session, tracing->attaches) == tracing->attaches ? launches + 1 : 0;
           stall(tracing->enabled ? launches * 4ns : 0ns);
         });
       }},
      {"costly_residue"_fault,
       [] {
         before_launch([tracing = &watch_tracing()](KernelLaunch&) {
           stall(tracing->attaches > 0 ? 10us : 0us);
         });
       }},
      {"slow_attach"_fault, slow_first_launch_after_attach},
      {"tracing_left_on"_fault,
       [] {
         INTERCEPT(cuptiActivityDisable, [](auto...) { return CUPTI_SUCCESS; });
         INTERCEPT(cuptiFinalize, [](auto...) { return CUPTI_SUCCESS; });
       }},
      {"ignored_trace_clock"_fault,
       [] {
         INTERCEPT(cuptiActivityRegisterTimestampCallback, [](auto...) { return CUPTI_SUCCESS; });
       }},
      {"slow_ranges"_fault, slow_range_pushes},
      {"other_profiler"_fault, subscribe_a_rival_first},
      {"worker_crash"_fault,
       [] {
         INTERCEPT(cuptiSubscribe, [](auto...) {
           static_cast<void>(std::raise(SIGKILL));
           return CUPTI_ERROR_UNKNOWN;
         });
       }},
  };
}

}  // namespace gputime::fault_library
