#pragma once

#include <array>
#include <string_view>

#include "benchmarks/unseen_faults/unseen_injectors.hpp"

namespace gputime::fault_library::unseen {

struct UnseenFault {
  std::string_view name;
  void (*install)();
  std::string_view summary;
  /// The public report that the fault is modelled on. Several are about other implementations of
  /// CUDA's or HIP's API, and a fault's trigger and rate need not be those of its model.
  std::string_view model;
};

/// Synthetic faults, written by a model that had not seen how the kit checks.
inline constexpr auto unseen_faults = std::to_array<UnseenFault>({
    {"stream_sync_waits_for_all", stream_sync_waits_for_all,
     "A wait for one stream also waits for every other stream.",
     "https://github.com/CHIP-SPV/chipStar/issues/173: a stream's sync waited for a second stream"},
    {"device_sync_skips_newest", device_sync_skips_newest,
     "With two or more streams, a wait for the device leaves out the newest non-blocking one.",
     "https://github.com/intel/llvm/pull/8374: an off-by-one error in choosing what to wait for"},
    {"rare_early_event_sync", rare_early_event_sync,
     "About one wait for an event in 300 returns though the event is still pending.",
     "https://github.com/intel/llvm/pull/8374: waits for events sometimes did nothing"},
    {"moved_event_not_awaited", moved_event_not_awaited,
     "A stream does not wait for an event whose last two records were in different streams.",
     "https://github.com/ROCm/hrx-system/pull/211: an event recorded again in another stream "
     "named a point that had already passed"},
    {"untimed_event_polls_done", untimed_event_polls_done,
     "A query says that a pending event is done if it was created with timing disabled.",
     "https://github.com/ROCm/hip/issues/3778: events with one creation flag always polled as "
     "done"},
    {"host_timed_graph_events", host_timed_graph_events,
     "The time between two event nodes of a graph reads 2 µs, whatever ran between them.",
     "https://github.com/ROCm/hrx-system/pull/170: a graph's events were stamped by the host as "
     "they were queued"},
    {"event_overtakes_copy", event_overtakes_copy,
     "An event recorded straight after an asynchronous copy completes without waiting for it.",
     "https://github.com/lupinemachines/lupine/pull/569: an event did not cover earlier copies"},
    {"graph_copy_overtakes_kernel", graph_copy_overtakes_kernel,
     "A graph's copy node does not wait for the kernel node that it depends on.",
     "https://github.com/ROCm/rocm-systems/pull/11403: a graph's copy ran before its producer"},
    {"updated_graph_overtakes", updated_graph_overtakes,
     "A graph's first launch after an update does not wait for the work ahead of it in its stream.",
     "https://github.com/ROCm/rocm-systems/pull/9063: changing an instantiated graph lost waits"},
    {"second_thread_gets_legacy", second_thread_gets_legacy,
     "On any thread but the main one, work in the per-thread stream waits for all blocking "
     "streams, as work in the legacy stream does.",
     "https://nvidia.github.io/cuda-python/cuda-bindings/latest/release/12.9.7-notes.html: the "
     "wrong kind of default stream was chosen"},
    {"early_async_free", early_async_free,
     "A stream-ordered free takes effect at once, so another stream can get memory still in use.",
     "https://github.com/JuliaGPU/CUDA.jl/issues/780: cuMemFreeAsync seemed not to keep its "
     "stream's order"},
    {"graph_ids_after_reattach", graph_ids_after_reattach,
     "From the second tracing session on, a graph's work has a correlation id one too low.",
     "https://docs.nvidia.com/cupti/release-notes/release-notes.html, 13.1 Update 1: graph "
     "launches had wrong correlation ids after the first session"},
    {"head_records_on_other_clock", head_records_on_other_clock,
     "A session's first kernel records, one for each earlier session, are stamped by another "
     "clock.",
     "https://github.com/pytorch/pytorch/issues/192021: each session began with one more record "
     "that was off by about 1e14 ns"},
    {"rare_stale_name", rare_stale_name,
     "At one change of kernel in 200, the record keeps the name of the kernel before it.",
     "https://forums.developer.nvidia.com/t/"
     "cuda-profiler-tools-interface-cupti-13-4-is-now-available/383026: records had stale kernel "
     "names after a module was reloaded"},
    {"exited_thread_loses_calls", exited_thread_loses_calls,
     "A thread's API records are lost if it exits before they are delivered.",
     "https://github.com/NVIDIA/Fuser/pull/5402: CUPTI 13's buffer for each thread upset the "
     "delivery of records to a client"},
    {"graph_transfers_untraced", graph_transfers_untraced,
     "A graph's copies and memsets leave no records.",
     "https://forums.developer.nvidia.com/t/"
     "cupti-classifies-memset-differently-using-instrumentation-and-hes/380013: a memset node "
     "left no memset record"},
    {"special_launches_uncorrelated", special_launches_uncorrelated,
     "Kernels launched cooperatively or in clusters have the correlation id 0.",
     "https://github.com/ROCm/roctracer/issues/100: kernels from one launch call had the id 0"},
    {"capped_buffers", capped_buffers,
     "Records beyond a buffer's first 256 KiB are lost, and are not counted as dropped.",
     "https://docs.nvidia.com/cupti/release-notes/release-notes.html, 13.1 Update 1: a buffer's "
     "records were capped whatever its size"},
    {"long_graph_session_untimed", long_graph_session_untimed,
     "After 5,000 kernels from graphs in one session, further ones have no timestamps.",
     "https://github.com/parca-dev/parcagpu/issues/23: long tracing of graphs ended in timestamps "
     "of 0"},
    {"waits_without_callbacks", waits_without_callbacks,
     "No API callback comes for a wait for the device, a stream or an event.",
     "https://forums.developer.nvidia.com/t/"
     "cuda-profiler-tools-interface-cupti-13-0-is-now-available/341320: waits for the device left "
     "no synchronization records"},
});

}  // namespace gputime::fault_library::unseen
