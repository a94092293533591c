#include <atomic>
#include <cstring>
#include <utility>
#include <vector>

#include "harness/faults/driver_hooks.hpp"
#include "harness/faults/injectors.hpp"

namespace gputime::fault_library {
namespace {

/// Calls `hook` only for the first launch after each sync, so that a burst does not take minutes.
template <typename Hook>
void before_first_launch_after_sync(Hook hook) {
  static std::atomic<bool> synced = true;
  around_sync([](auto wait) {
    synced = true;
    return wait();
  });
  before_launch([hook](const KernelLaunch& launch) {
    if (synced.exchange(false)) {
      hook(launch);
    }
  });
}

void stall_launches(int one_in, nanoseconds duration) {
  before_launch([=](KernelLaunch&) {
    static thread_local int launches = 0;
    if (++launches % one_in == 0) {
      stall(duration);
    }
  });
}

void hold_work_back() {
  before_first_launch_after_sync([](const KernelLaunch& launch) {
    CALL_DRIVER(cuLaunchHostFunc, launch.stream, [](void*) { stall(1ms); }, nullptr);
  });
}

/// Replaces each query of a stream or an event by `hook(true answer)`.
template <typename Hook>
void after_query(Hook hook) {
  const auto replacement = [hook](auto original, auto... arguments) -> CUresult {
    return hook(original(arguments...));
  };
  INTERCEPT(cuStreamQuery, replacement);
  INTERCEPT(cuEventQuery, replacement);
  INTERCEPT(cuEventElapsedTime, replacement);
}

template <int late_us>
CUresult late_if_done(CUresult result) {
  stall(std::chrono::microseconds{result == CUDA_SUCCESS ? late_us : 0});
  return result;
}

void return_late() {
  around_sync([](auto wait) { return late_if_done<300>(wait()); });
  after_query(late_if_done<300>);
  INTERCEPT(cuMemcpyDtoH, [](auto original, auto... arguments) {
    return late_if_done<300>(original(arguments...));
  });
}

void wake_slowly() {
  around_sync([](auto wait) { return late_if_done<4000>(wait()); });
  INTERCEPT(cuLaunchHostFunc, [](auto original, CUstream stream, CUhostFn function, void* data) {
    CALL_DRIVER(cuLaunchHostFunc, stream, [](void*) { stall(4ms); }, nullptr);
    return original(stream, function, data);
  });
}

void copy_without_waiting() {
  INTERCEPT(cuMemcpyDtoH, [](auto /*original*/, void* to, CUdeviceptr from, std::size_t bytes) {
    CALL_DRIVER(cuMemcpyDtoHAsync, to, from, bytes, side_stream());
    CALL_DRIVER(cuStreamSynchronize, side_stream());
    return CUDA_SUCCESS;
  });
}

void copy_through_pageable_memory() {
  INTERCEPT(cuMemcpyDtoHAsync,
            [](auto original, void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
              // A copy to pageable memory has arrived when the call returns.
              std::vector<char> bounce(bytes);
              const CUresult result = original(bounce.data(), from, bytes, stream);
              std::memcpy(to, bounce.data(), bytes);
              return result;
            });
}

/// Skips gate kernels. An event that is not behind a gate is recorded again just before the next
/// launch on its stream.
void swap_gating() {
  [[maybe_unused]] static thread_local bool behind_gate = false;  // GCC 13 misses the lambdas' use.
  static thread_local std::pair<CUevent, CUstream> held{};
  learn_kernel_names();
  INTERCEPT(cuEventRecord, [](auto original, CUevent event, CUstream stream) {
    held = {behind_gate ? nullptr : event, stream};
    return original(event, stream);
  });
  around_sync([](auto wait) {
    behind_gate = false;
    held = {};
    return wait();
  });
  before_launch([](KernelLaunch& launch) {
    const auto [event, stream] = std::exchange(held, {});
    if (is_kernel(launch.kernel, "gate")) {
      behind_gate = true;
      launch.kernel = nullptr;
    } else if (event != nullptr && stream == launch.stream) {
      CALL_DRIVER(cuEventRecord, event, stream);
    }
  });
}

void create_context_with_driver() {
  INTERCEPT(cuInit, [](auto original, unsigned flags) {
    const CUresult result = original(flags);
    if (result == CUDA_SUCCESS) {
      CUcontext context = nullptr;
      CUdeviceptr memory = 0;
      CALL_DRIVER(cuDevicePrimaryCtxRetain, &context, 0);
      CALL_DRIVER(cuCtxPushCurrent, context);
      // The first allocation also maps memory for the small ones that follow.
      CALL_DRIVER(cuMemAlloc, &memory, 256);
      CALL_DRIVER(cuCtxPopCurrent, &context);
    }
    return result;
  });
}

void skip_large_memsets() {
  INTERCEPT(cuMemsetD8Async, [](auto original, CUdeviceptr to, unsigned char value,
                                std::size_t bytes, CUstream stream) {
    int l2_bytes = 0;
    CALL_DRIVER(cuDeviceGetAttribute, &l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 0);
    return std::cmp_greater(bytes, l2_bytes) ? CUDA_SUCCESS : original(to, value, bytes, stream);
  });
}

}  // namespace

Injectors stream_faults() {
  return {
      {"slow_launches"_fault, [] { before_launch([](KernelLaunch&) { stall(5us); }); }},
      {"slightly_slow_launches"_fault,
       [] {
         INTERCEPT(cuLaunchKernel, [](auto original, auto... arguments) {
           const auto start = std::chrono::steady_clock::now();
           const CUresult result = original(arguments...);
           stall((std::chrono::steady_clock::now() - start) / 4);
           return result;
         });
       }},
      {"stalling_launches"_fault, [] { stall_launches(100, 2ms); }},
      {"rare_stalls"_fault, [] { stall_launches(1000, 10ms); }},
      {"slow_warm_runs"_fault,
       [] { before_first_launch_after_sync([](const KernelLaunch&) { stall(2ms); }); }},
      {"late_start"_fault, hold_work_back},
      {"early_sync"_fault, [] { around_sync([](auto /*wait*/) { return CUDA_SUCCESS; }); }},
      {"early_poll"_fault,
       [] {
         after_query(
             [](CUresult state) { return state == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : state; });
       }},
      {"early_copy"_fault, copy_without_waiting},
      {"slow_wakeup"_fault, wake_slowly},
      {"late_sync"_fault, return_late},
      {"pageable_staging"_fault, copy_through_pageable_memory},
      {"swapped_gate"_fault, swap_gating},
      {"early_context"_fault, create_context_with_driver},
      {"no_flush"_fault, skip_large_memsets},
  };
}

}  // namespace gputime::fault_library
