#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string_view>

#include "core/errors.hpp"
#include "core/record.hpp"

namespace gputime {

/// CUDA does not offer a call on this machine. That is an error like any other, unless it is
/// caught.
struct RefusedCall : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_cuda_error(cudaError_t error, std::string_view call);

inline void check_cuda(cudaError_t error, std::string_view call) {
  if (error != cudaSuccess) [[unlikely]] {
    throw_cuda_error(error, call);
  }
}

/// For destructors, which must not throw: says on stderr what failed.
void warn_of_cuda_error(cudaError_t error, const char* call) noexcept;

}  // namespace gputime

#define CUDA_CHECK(call) ::gputime::check_cuda((call), #call)
