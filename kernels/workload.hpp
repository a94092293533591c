#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "core/kernel.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/owners.hpp"
#include "kernels/device_types.hpp"

namespace gputime {

/// A canonical kernel with its data. Making one launches nothing from the kernel's module, so the
/// first `launch` is a cold one.
class Workload {
 public:
  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  /// Queues the work and returns. `stamps` is null, or has room for `stamp_count()`.
  virtual void launch(cudaStream_t stream, device::Stamp* stamps) = 0;
  /// Overwrites the output, so that `verify` cannot pass on the output of an earlier run.
  virtual void poison(cudaStream_t stream) = 0;
  /// Compares the output with a host reference, and throws if it differs.
  virtual void verify(cudaStream_t stream) const = 0;

  [[nodiscard]] virtual unsigned stamp_count() const { return 1; }
  [[nodiscard]] virtual unsigned kernel_count() const { return 1; }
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

[[nodiscard]] std::unique_ptr<Workload> make_workload(const Kernel& kernel, const Sizing& sizing);

// Helpers for implementing a workload.

/// All bits set: a NaN as a float or a double.
inline constexpr int poison_byte = 0xff;

/// Fills with `device::seeded_value(seed, index)`.
void seed_array(const DeviceArray<float>& array, std::uint32_t seed, const Sizing& sizing);
void seed_array(const DeviceArray<double>& array, std::uint32_t seed, const Sizing& sizing);

/// Throws if the two values differ by more than `tolerance`. NaN never passes.
void expect_close(double actual, double expected, double tolerance, std::size_t index);

/// Calls `compare(index, element)` for windows spread evenly from the array's start to its end.
/// Copying gigabytes back after every experiment would take longer than the run.
template <typename Element, typename Compare>
void compare_windows(const DeviceArray<Element>& array, cudaStream_t stream,
                     const Compare& compare) {
  constexpr std::size_t windows = 16;
  const std::size_t width = std::min<std::size_t>(array.size(), 2048);
  for (std::size_t window = 0; window < windows; ++window) {
    std::size_t index = (array.size() - width) * window / (windows - 1);
    for (const Element& element : array.download(stream, index, width)) {
      compare(index++, element);
    }
  }
}

}  // namespace gputime
