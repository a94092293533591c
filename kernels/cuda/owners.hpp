#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

#include "kernels/cuda/cuda_check.hpp"

namespace gputime {

template <auto release>
struct Releaser {
  void operator()(auto* handle) const noexcept {
    warn_of_cuda_error(release(handle), "releasing a CUDA resource");
  }
};

template <typename Handle, auto release>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<release>>;

using Stream = Owner<cudaStream_t, cudaStreamDestroy>;
using Event = Owner<cudaEvent_t, cudaEventDestroy>;
using Graph = Owner<cudaGraph_t, cudaGraphDestroy>;
using GraphExec = Owner<cudaGraphExec_t, cudaGraphExecDestroy>;

/// By default, a stream that does not wait for the legacy one.
[[nodiscard]] inline Stream make_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  CUDA_CHECK(cudaStreamCreateWithFlags(&stream, flags));
  return Stream{stream};
}

[[nodiscard]] inline Event make_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  CUDA_CHECK(cudaEventCreateWithFlags(&event, flags));
  return Event{event};
}

template <typename Element>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t size) : size_(size) {
    void* memory = nullptr;
    CUDA_CHECK(cudaMalloc(&memory, bytes()));
    memory_.reset(static_cast<Element*>(memory));
  }

  [[nodiscard]] Element* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(Element); }

  void fill_bytes(int value, cudaStream_t stream) const {
    CUDA_CHECK(cudaMemsetAsync(data(), value, bytes(), stream));
  }

  /// Waits for the stream.
  [[nodiscard]] std::vector<Element> download(cudaStream_t stream, std::size_t first,
                                              std::size_t count) const {
    std::vector<Element> copy(count);
    CUDA_CHECK(cudaMemcpyAsync(copy.data(), data() + first, count * sizeof(Element),
                               cudaMemcpyDeviceToHost, stream));
    CUDA_CHECK(cudaStreamSynchronize(stream));
    return copy;
  }
  [[nodiscard]] std::vector<Element> download(cudaStream_t stream) const {
    return download(stream, 0, size_);
  }

 private:
  std::size_t size_;
  Owner<Element*, cudaFree> memory_;
};

/// Pinned host memory, which kernels can reach at the same address.
template <typename Element>
[[nodiscard]] Owner<Element*, cudaFreeHost> allocate_pinned(std::size_t count) {
  void* memory = nullptr;
  CUDA_CHECK(cudaHostAlloc(&memory, count * sizeof(Element), cudaHostAllocMapped));
  return Owner<Element*, cudaFreeHost>{static_cast<Element*>(memory)};
}

/// One zeroed object in such memory.
template <typename Object>
struct Pinned : Owner<Object*, cudaFreeHost> {
  Pinned() : Owner<Object*, cudaFreeHost>(allocate_pinned<Object>(1)) {
    std::construct_at(this->get());
  }
};

}  // namespace gputime
