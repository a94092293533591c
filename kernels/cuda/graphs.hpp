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

/// Uses a stream of its own, so that an error cannot leave a shared stream in capture mode.
[[nodiscard]] GraphExec capture(const auto& queue_work) {
  const Stream stream = make_stream();
  CUDA_CHECK(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeRelaxed));
  queue_work(stream.get());
  cudaGraph_t graph = nullptr;
  CUDA_CHECK(cudaStreamEndCapture(stream.get(), &graph));
  return instantiate(Graph{graph});
}

}  // namespace gputime
