#pragma once

#include <fmt/format.h>

#include <iostream>

#include "core/units.hpp"
#include "harness/methods/clock_reads.hpp"
#include "kernels/workload.hpp"

// Declared here because the smaller CUDA toolkit packages do not include cuda_profiler_api.h.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();
// NOLINTEND(readability-identifier-naming)

namespace gputime::example {

/// Prepares one of gputime's canonical kernels on the first GPU, with at most `bytes` of data.
[[nodiscard]] inline Workload prepare(const Kernel& kernel,
                                      std::size_t bytes = std::size_t{256} << 20U) {
  CUDA_CHECK(cudaSetDevice(0));
  int multiprocessors = 0;
  CUDA_CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  auto workload = make_workload(
      kernel,
      {.budget_bytes = bytes, .resident_blocks = 4 * static_cast<unsigned>(multiprocessors)});
  CUDA_CHECK(cudaDeviceSynchronize());
  return workload;
}

inline void launch_and_wait(const Workload& workload) {
  workload.launch(nullptr, nullptr);
  CUDA_CHECK(cudaDeviceSynchronize());
}

inline void show(std::string_view what, Nanoseconds time) {
  std::cout << fmt::format("{:<44}{:>9}\n", what,
                           format_duration(static_cast<double>(time.count())));
}

/// Runs the example, prints any error, and returns the exit status.
[[nodiscard]] inline int run(void (*program)()) {
  try {
    program();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

}  // namespace gputime::example
