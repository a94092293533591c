// Faults in the order of work on the device.

#include <unistd.h>

#include <cstdint>
#include <limits>
#include <set>
#include <tuple>
#include <vector>

#include "benchmarks/unseen_faults/unseen_driver_state.hpp"
#include "benchmarks/unseen_faults/unseen_injectors.hpp"
#include "harness/faults/driver_hooks.hpp"

namespace gputime::fault_library::unseen {
namespace {

enum class Queued : std::uint8_t { copy, other };

/// Calls `hook(Queued, CUstream)` before anything but an event's record is put into a stream.
template <typename Hook>
void before_queuing(Hook hook) {
  const auto announcing = [hook](Queued kind) {
    return [hook, kind](auto original, auto... arguments) {
      hook(kind, std::get<CUstream>(std::tuple{arguments...}));
      return original(arguments...);
    };
  };
  // Functions of one signature share their replacement, and here those are of one kind.
  INTERCEPT(cuMemcpyAsync, announcing(Queued::copy));
  INTERCEPT(cuMemcpyHtoDAsync, announcing(Queued::copy));
  INTERCEPT(cuMemcpyDtoHAsync, announcing(Queued::copy));
  INTERCEPT(cuMemcpyDtoDAsync, announcing(Queued::copy));
  INTERCEPT(cuMemsetD8Async, announcing(Queued::other));
  INTERCEPT(cuMemsetD32Async, announcing(Queued::other));
  INTERCEPT(cuLaunchKernel, announcing(Queued::other));
  INTERCEPT(cuLaunchCooperativeKernel, announcing(Queued::other));
  INTERCEPT(cuLaunchHostFunc, announcing(Queued::other));
  INTERCEPT(cuStreamAddCallback, announcing(Queued::other));
  INTERCEPT(cuStreamWaitEvent, announcing(Queued::other));
  INTERCEPT(cuGraphLaunch, announcing(Queued::other));
  INTERCEPT(cuLaunchKernelEx, [hook](auto original, const CUlaunchConfig* config, auto... rest) {
    hook(Queued::other, config->hStream);
    return original(config, rest...);
  });
}

bool is_default_stream(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

CUgraphNodeType type_of(CUgraphNode node) {
  CUgraphNodeType type{};
  CALL_DRIVER(cuGraphNodeGetType, node, &type);
  return type;
}

struct Edge {
  CUgraphNode from;
  CUgraphNode to;
  CUgraphEdgeData data;
};

/// None for a graph that allocates or frees, since the driver does not let its edges be removed.
std::vector<Edge> edges_from_kernels_to_copies(CUgraph graph) {
  std::size_t count = 0;
  CALL_DRIVER(cuGraphGetEdges, graph, nullptr, nullptr, nullptr, &count);
  if (count == 0) {
    return {};
  }
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> data(count);
  CALL_DRIVER(cuGraphGetEdges, graph, from.data(), to.data(), data.data(), &count);
  std::vector<Edge> edges;
  for (std::size_t i = 0; i < count; ++i) {
    const std::set types{type_of(from[i]), type_of(to[i])};
    if (types.contains(CU_GRAPH_NODE_TYPE_MEM_ALLOC) ||
        types.contains(CU_GRAPH_NODE_TYPE_MEM_FREE)) {
      return {};
    }
    if (types.contains(CU_GRAPH_NODE_TYPE_KERNEL) && type_of(to[i]) == CU_GRAPH_NODE_TYPE_MEMCPY) {
      edges.push_back({from[i], to[i], data[i]});
    }
  }
  return edges;
}

/// Stops the block's pool from unmapping freed memory, so that late users of the block still find
/// it. Returns false for a block from no pool.
bool keep_mapped(CUdeviceptr block) {
  CUmemoryPool pool = nullptr;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE;
  void* answer = static_cast<void*>(&pool);
  CALL_DRIVER(cuPointerGetAttributes, 1, &attribute, &answer, block);
  if (pool == nullptr) {
    return false;
  }
  cuuint64_t threshold = std::numeric_limits<cuuint64_t>::max();
  CALL_DRIVER(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
  return true;
}

}  // namespace

void event_overtakes_copy() {
  // The stream that ends in a copy, if any. The marker is just ahead of that copy.
  auto* const copying = Guarded<CUstream>::make();
  watch_captures();
  before_queuing([=](Queued kind, CUstream stream) {
    copying->with([&](CUstream& marked) {
      if (marked == stream) {
        marked = nullptr;
      }
      if (kind != Queued::copy || is_default_stream(stream)) {
        return;
      }
      if (const OutsideCapture outside; outside) {
        CALL_DRIVER(cuEventRecord, marker_event(), stream);
        marked = stream;
      }
    });
  });
  const auto record = [=](auto original, CUevent event, CUstream stream, auto... flags) {
    auto* const target = copying->with([&](CUstream& marked) {
      if (marked != stream) {
        return stream;
      }
      marked = nullptr;
      // Behind a busy side stream the event would be late, which is another fault.
      const OutsideCapture outside;
      if (!outside || !is_busy(stream) || is_busy(side_stream())) {
        return stream;
      }
      CALL_DRIVER(cuStreamWaitEvent, side_stream(), marker_event(), 0);
      note_effect();
      return side_stream();
    });
    return original(event, target, flags...);
  };
  INTERCEPT(cuEventRecord, record);
  INTERCEPT(cuEventRecordWithFlags, record);
}

void graph_copy_overtakes_kernel() {
  const auto without_edges = [](auto original, auto executable, CUgraph graph, auto last) {
    const std::vector<Edge> edges = edges_from_kernels_to_copies(graph);
    for (const Edge& edge : edges) {
      CALL_DRIVER(cuGraphRemoveDependencies, graph, &edge.from, &edge.to, &edge.data, 1);
      note_effect();
    }
    const CUresult result = original(executable, graph, last);
    for (const Edge& edge : edges) {
      CALL_DRIVER(cuGraphAddDependencies, graph, &edge.from, &edge.to, &edge.data, 1);
    }
    return result;
  };
  INTERCEPT(cuGraphInstantiateWithFlags, without_edges);
  INTERCEPT(cuGraphInstantiateWithParams, without_edges);
  // An update must have the same edges as the graph that was instantiated.
  INTERCEPT(cuGraphExecUpdate, without_edges);
}

void updated_graph_overtakes() {
  auto* const updated = Guarded<std::set<CUgraphExec>>::make();
  watch_captures();
  const auto update = [=](auto original, CUgraphExec graph, auto... rest) {
    updated->with([&](auto& graphs) { graphs.insert(graph); });
    return original(graph, rest...);
  };
  INTERCEPT(cuGraphExecUpdate, update);
  INTERCEPT(cuGraphExecNodeSetParams, update);
  INTERCEPT(cuGraphExecKernelNodeSetParams, update);
  INTERCEPT(cuGraphExecMemcpyNodeSetParams, update);
  INTERCEPT(cuGraphExecMemsetNodeSetParams, update);
  INTERCEPT(cuGraphExecDestroy, [=](auto original, CUgraphExec graph) {
    updated->with([&](auto& graphs) { graphs.erase(graph); });
    return original(graph);
  });
  INTERCEPT(cuGraphLaunch, [=](auto original, CUgraphExec graph, CUstream stream) {
    if (updated->with([&](auto& graphs) { return graphs.erase(graph) == 0; })) {
      return original(graph, stream);
    }
    const OutsideCapture outside;
    if (!outside || !is_busy(stream)) {
      return original(graph, stream);
    }
    static std::mutex marker_mutex;
    const std::scoped_lock lock{marker_mutex};
    const CUresult result = original(graph, side_stream());
    // Later work in the stream still waits for the graph.
    CALL_DRIVER(cuEventRecord, marker_event(), side_stream());
    CALL_DRIVER(cuStreamWaitEvent, stream, marker_event(), 0);
    note_effect();
    return result;
  });
}

void second_thread_gets_legacy() {
  watch_captures();
  before_queuing([](Queued, CUstream stream) {
    if (stream != CU_STREAM_PER_THREAD || gettid() == getpid()) {
      return;
    }
    if (const OutsideCapture outside; outside) {
      // This waits for every blocking stream, and the per-thread stream waits for it.
      CALL_DRIVER(cuEventRecord, marker_event(), CU_STREAM_LEGACY);
      note_effect();
    }
  });
}

void early_async_free() {
  // The last early free. The marker is where it belongs in its stream.
  struct EarlyFree {
    CUdeviceptr block = 0;
    CUstream stream = nullptr;
  };
  auto* const last = Guarded<EarlyFree>::make();
  watch_captures();
  INTERCEPT(cuMemFreeAsync, [=](auto original, CUdeviceptr block, CUstream stream) {
    const OutsideCapture outside;
    if (!outside || block == 0 || !is_busy(stream) || !keep_mapped(block)) {
      return original(block, stream);
    }
    return last->with([&](EarlyFree& early) {
      early = {block, stream};
      CALL_DRIVER(cuEventRecord, marker_event(), stream);
      const CUresult result = original(block, side_stream());
      // Once the pool has seen the free complete, it may give the block to any stream.
      CALL_DRIVER(cuStreamSynchronize, side_stream());
      return result;
    });
  });
  const auto allocate = [=](auto original, CUdeviceptr* block, auto... rest) {
    const CUresult result = original(block, rest...);
    const OutsideCapture outside;
    last->with([&](const EarlyFree& early) {
      if (outside && result == CUDA_SUCCESS && early.block != 0 && *block == early.block &&
          std::get<CUstream>(std::tuple{rest...}) != early.stream && is_pending(marker_event())) {
        note_effect();
      }
    });
    return result;
  };
  INTERCEPT(cuMemAllocAsync, allocate);
  INTERCEPT(cuMemAllocFromPoolAsync, allocate);
}

}  // namespace gputime::fault_library::unseen
