#pragma once

#include <array>
#include <type_traits>

#include "kernels/cuda/cuda_check.hpp"

namespace gputime {

struct Shape {
  unsigned blocks = 1;
  unsigned threads = 1;
};

/// What `<<<>>>` does, from plain C++. To the host compiler a kernel is an ordinary function, so
/// its arguments are type-checked here and its declaration by the linker.
template <typename... Parameters>
void launch_kernel(void (*kernel)(Parameters...), Shape shape, cudaStream_t stream,
                   std::type_identity_t<Parameters>... arguments) {
  std::array<void*, sizeof...(Parameters)> addresses{static_cast<void*>(&arguments)...};
  CUDA_CHECK(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), dim3{shape.blocks},
                              dim3{shape.threads}, addresses.data(), 0, stream));
}

/// What `cudaLaunchKernelEx` does.
template <typename... Parameters>
void launch_extended(void (*kernel)(Parameters...), const cudaLaunchConfig_t& config,
                     std::type_identity_t<Parameters>... arguments) {
  std::array<void*, sizeof...(Parameters)> addresses{static_cast<void*>(&arguments)...};
  CUDA_CHECK(cudaLaunchKernelExC(&config, reinterpret_cast<const void*>(kernel), addresses.data()));
}

/// A programmatic dependent launch of one thread: it may start before the kernel ahead has ended.
template <typename... Parameters>
void launch_dependent(void (*kernel)(Parameters...), cudaStream_t stream,
                      std::type_identity_t<Parameters>... arguments) {
  cudaLaunchAttribute may_overlap{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  may_overlap.val.programmaticStreamSerializationAllowed = 1;
  launch_extended(
      kernel,
      {.gridDim = {1}, .blockDim = {1}, .stream = stream, .attrs = &may_overlap, .numAttrs = 1},
      arguments...);
}

/// Also loads the kernel, which under lazy loading would otherwise wait for the first launch.
template <typename... Parameters>
cudaFuncAttributes attributes_of(void (*kernel)(Parameters...)) {
  cudaFuncAttributes attributes{};
  CUDA_CHECK(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel)));
  return attributes;
}

}  // namespace gputime
