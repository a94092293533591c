#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "harness/system/shared_library.hpp"
#include "kernels/cuda/cuda_check.hpp"

namespace gputime {

/// Throws Excused for what a driver may lack.
inline void check_driver(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) [[likely]] {
    return;
  }
  const std::string problem = std::string{call} + " failed with error " + std::to_string(status);
  if (status == CUDA_ERROR_JIT_COMPILER_NOT_FOUND ||
      status == CUDA_ERROR_JIT_COMPILATION_DISABLED) {
    throw Excused(problem);
  }
  if (status == CUDA_ERROR_NOT_SUPPORTED) {
    throw RefusedCall(problem);
  }
  throw std::runtime_error(problem);
}

/// A function of the driver API, which no program of gputime links. A call that fails throws.
template <typename Function>
class DriverFunction;

template <typename... Parameters>
class DriverFunction<CUresult(Parameters...)> {
 public:
  explicit DriverFunction(const char* symbol)
      : symbol_(symbol),
        function_(SharedLibrary{"libcuda.so.1"}.require<CUresult(Parameters...)>(symbol)) {}

  void operator()(Parameters... arguments) const { check_driver(function_(arguments...), symbol_); }
  /// For destructors, which must not throw. The runtime numbers its errors as the driver does.
  void warning(Parameters... arguments) const noexcept {
    warn_of_cuda_error(static_cast<cudaError_t>(function_(arguments...)), symbol_);
  }
  /// An owner that calls this function to release the handle.
  template <typename Object>
  [[nodiscard]] std::shared_ptr<Object> owning(Object* handle) const {
    return {handle, [release = *this](Object* owned) { release.warning(owned); }};
  }

 private:
  const char* symbol_;
  CUresult (*function_)(Parameters...);
};

template <typename... Parameters>
[[nodiscard]] CUfunction driver_handle(void (*kernel)(Parameters...)) {
  cudaFunction_t function = nullptr;
  CUDA_CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(kernel)));
  return function;
}

}  // namespace gputime

// There are two macros, so that cuda.h's macros choose the function's current version first.
#define GPUTIME_DRIVER_VERSION(function)                                         \
  []() -> const auto& {                                                          \
    static const ::gputime::DriverFunction<decltype(function)> found{#function}; \
    return found;                                                                \
  }()
/// Looks the function up once.
#define DRIVER_FUNCTION(function) GPUTIME_DRIVER_VERSION(function)
