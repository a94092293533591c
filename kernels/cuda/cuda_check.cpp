#include "kernels/cuda/cuda_check.hpp"

#include <fmt/format.h>

#include <iostream>

namespace gputime {

void throw_cuda_error(cudaError_t error, std::string_view call) {
  // Clears the error where that is possible, so that it is not blamed on a later call.
  static_cast<void>(cudaGetLastError());
  if (error == cudaErrorUnsupportedPtxVersion) {
    throw Excused("the driver is too old to compile this toolkit's PTX");
  }
  const std::string problem = fmt::format("{} failed: {} ({})", call.substr(0, call.find('(')),
                                          cudaGetErrorString(error), cudaGetErrorName(error));
  if (error == cudaErrorNotSupported) {
    throw RefusedCall(problem);
  }
  throw std::runtime_error(problem);
}

void warn_of_cuda_error(cudaError_t error, const char* call) noexcept {
  if (error != cudaSuccess && error != cudaErrorCudartUnloading) {
    std::cerr << "gputime: " << call << " failed: " << cudaGetErrorString(error) << '\n';
  }
}

}  // namespace gputime
