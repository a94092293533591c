#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/named.hpp"

/// The ways to queue work and to wait for it. The names are in stored records and in check ids.
namespace gputime::experiment {

enum class SyncCall : std::uint8_t {
  stream,
  event,
  device,
  all_streams,
  legacy_stream,
  per_thread_stream,
  copy_to_host,
  stream_poll,
  event_poll,
  elapsed_time_poll,
  blocking_stream,
  blocking_event,
  blocking_device,
  host_function,
};

enum class Waiting : std::uint8_t { spins, polls, sleeps };

struct SyncCallInfo {
  SyncCall value;
  std::string_view description;
  Waiting waiting = Waiting::spins;
  int since = 2;
  std::string_view name = gputime::name(value);
};

inline constexpr auto sync_calls = std::to_array<SyncCallInfo>({
    {SyncCall::stream, "cudaStreamSynchronize", Waiting::spins, 1},
    {SyncCall::event, "cudaEventSynchronize", Waiting::spins, 1},
    {SyncCall::device, "cudaDeviceSynchronize", Waiting::spins, 1},
    {SyncCall::all_streams, "cudaDeviceSynchronize, after a later launch on another stream"},
    {SyncCall::legacy_stream, "cudaStreamSynchronize on the legacy default stream"},
    {SyncCall::per_thread_stream, "cudaStreamSynchronize on the per-thread default stream"},
    {SyncCall::copy_to_host, "cudaMemcpy to the host"},
    {SyncCall::stream_poll, "cudaStreamQuery in a loop", Waiting::polls},
    {SyncCall::event_poll, "cudaEventQuery in a loop", Waiting::polls},
    {SyncCall::elapsed_time_poll, "cudaEventElapsedTime in a loop", Waiting::polls},
    {SyncCall::blocking_stream, "cudaStreamSynchronize under cudaDeviceScheduleBlockingSync",
     Waiting::sleeps},
    {SyncCall::blocking_event, "cudaEventSynchronize on an event with cudaEventBlockingSync",
     Waiting::sleeps},
    {SyncCall::blocking_device, "cudaDeviceSynchronize under cudaDeviceScheduleBlockingSync",
     Waiting::sleeps},
    {SyncCall::host_function, "a flag that cudaLaunchHostFunc sets", Waiting::sleeps},
});

[[nodiscard]] constexpr bool sleeps(SyncCall call) {
  return row_of(sync_calls, call).waiting == Waiting::sleeps;
}

enum class QueueCall : std::uint8_t {
  runtime_launch,
  driver_launch,
  extended_launch,
  cooperative_launch,
  cluster_launch,
  legacy_stream,
  per_thread_stream,
  legacy_barrier,
  stream_wait,
  graph,
  copy_to_device,
  copy_to_host,
  copy_on_device,
  inferred_copy,
  small_copy,
  memset,
  word_memset,
  small_memset,
  host_function,
  stream_callback,
};

/// The driver takes another path for a transfer this small.
inline constexpr std::size_t small_transfer_bytes = 4096;

enum class QueuedKind : std::uint8_t { launch, stream_wait, graph, transfer, host_function };

struct QueueCallInfo {
  QueueCall value;
  std::string_view description;
  QueuedKind kind = QueuedKind::launch;
  std::string_view name = gputime::name(value);
};

inline constexpr auto queue_calls = std::to_array<QueueCallInfo>({
    {QueueCall::runtime_launch, "cudaLaunchKernel"},
    {QueueCall::driver_launch, "cuLaunchKernel"},
    {QueueCall::extended_launch, "cudaLaunchKernelExC"},
    {QueueCall::cooperative_launch, "cudaLaunchCooperativeKernel"},
    {QueueCall::cluster_launch, "cudaLaunchKernelExC with a cluster"},
    {QueueCall::legacy_stream, "a launch on the legacy default stream"},
    {QueueCall::per_thread_stream, "a launch on the per-thread default stream"},
    {QueueCall::legacy_barrier,
     "a launch on the legacy default stream, between two on a blocking stream"},
    {QueueCall::stream_wait, "a launch on a stream that cudaStreamWaitEvent forks and joins",
     QueuedKind::stream_wait},
    {QueueCall::graph, "cudaGraphLaunch of a captured copy, memset and kernel", QueuedKind::graph},
    {QueueCall::copy_to_device, "cudaMemcpyAsync from pinned memory", QueuedKind::transfer},
    {QueueCall::copy_to_host, "cudaMemcpyAsync to pinned memory", QueuedKind::transfer},
    {QueueCall::copy_on_device, "cudaMemcpyAsync within the device", QueuedKind::transfer},
    {QueueCall::inferred_copy, "cudaMemcpyAsync with cudaMemcpyDefault", QueuedKind::transfer},
    {QueueCall::small_copy, "cudaMemcpyAsync of 4 KiB to the device", QueuedKind::transfer},
    {QueueCall::memset, "cudaMemsetAsync", QueuedKind::transfer},
    {QueueCall::word_memset, "cuMemsetD32Async", QueuedKind::transfer},
    {QueueCall::small_memset, "cudaMemsetAsync of 4 KiB", QueuedKind::transfer},
    {QueueCall::host_function, "cudaLaunchHostFunc", QueuedKind::host_function},
    {QueueCall::stream_callback, "cudaStreamAddCallback", QueuedKind::host_function},
});

[[nodiscard]] constexpr bool wakes_a_thread(QueueCall call) {
  return row_of(queue_calls, call).kind == QueuedKind::host_function;
}

}  // namespace gputime::experiment
