#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>

#include "core/kernel.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/owners.hpp"
#include "kernels/device_types.hpp"

namespace gputime {

/// A canonical kernel with its data. Making one launches nothing from the kernel's module, so the
/// first `launch` is a cold one.
struct Workload {
  /// Queues the work and returns. `stamps` is null, or has room for `stamp_count`.
  std::function<void(cudaStream_t, device::Stamp* stamps)> launch;
  /// Overwrites the output, so that `verify` cannot pass on the output of an earlier run.
  std::function<void(cudaStream_t)> poison;
  /// Compares the output with a host reference, and throws if it differs.
  std::function<void(cudaStream_t)> verify;
  unsigned stamp_count = 1;
  unsigned kernel_count = 1;
};

/// What a workload is sized and seeded from.
struct Sizing {
  std::uint32_t seed = 0;
  /// The most that one workload may allocate.
  std::size_t budget_bytes = 0;
  /// As many blocks of `device::block_threads` as the GPU runs at once.
  unsigned resident_blocks = 1;
  /// The stream on which the input is generated.
  cudaStream_t stream = nullptr;

  [[nodiscard]] Shape whole_gpu() const { return {resident_blocks, device::block_threads}; }
  /// `wanted`, halved until that many elements fit the budget.
  [[nodiscard]] std::size_t fit(std::size_t wanted, std::size_t bytes_each) const;
};

[[nodiscard]] Workload make_workload(const Kernel& kernel, const Sizing& sizing);

// Helpers for implementing a workload.

/// An array that a workload's functions own together.
template <typename Element>
[[nodiscard]] auto shared_array(std::size_t size) {
  return std::make_shared<const DeviceArray<Element>>(size);
}

/// A `poison` that sets all bits, which makes a NaN of a float or a double.
[[nodiscard]] auto poisoning(const auto& array) {
  return [array](cudaStream_t stream) { array->fill_bytes(0xff, stream); };
}

/// Fills with `device::seeded_value(sizing.seed, index)`.
void seed_array(const DeviceArray<float>& array, const Sizing& sizing);
void seed_array(const DeviceArray<double>& array, const Sizing& sizing);

/// Throws if the two values differ by more than `tolerance`. NaN never passes.
void expect_close(double actual, double expected, double tolerance, std::size_t index);

/// A `verify` that calls `compare(index, element)` for windows spread evenly from the array's start
/// to its end. Copying gigabytes back after every experiment would take longer than the run.
[[nodiscard]] auto comparing_windows(const auto& array, const auto& compare) {
  return [=](cudaStream_t stream) {
    constexpr std::size_t windows = 16;
    const std::size_t width = std::min<std::size_t>(array->size(), 2048);
    for (std::size_t window = 0; window < windows; ++window) {
      std::size_t index = (array->size() - width) * window / (windows - 1);
      for (const auto& element : array->download(stream, index, width)) {
        compare(index++, element);
      }
    }
  };
}

}  // namespace gputime
