#pragma once

#include "kernels/cuda/owners.hpp"

namespace gputime {

[[nodiscard]] inline GraphExec instantiate(const Graph& graph) {
  cudaGraphExec_t executable = nullptr;
  CUDA_CHECK(cudaGraphInstantiate(&executable, graph.get(), 0));
  return GraphExec{executable};
}

inline void launch_graph(const GraphExec& graph, cudaStream_t stream) {
  CUDA_CHECK(cudaGraphLaunch(graph.get(), stream));
}

[[nodiscard]] Graph capture_on(cudaStream_t stream, const auto& queue_work) {
  CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  queue_work(stream);
  cudaGraph_t graph = nullptr;
  CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
  return Graph{graph};
}

/// Uses a stream of its own, so that an error cannot leave a shared stream in capture mode.
[[nodiscard]] GraphExec capture(const auto& queue_work) {
  return instantiate(capture_on(make_stream().get(), queue_work));
}

}  // namespace gputime
