#include "kernels/workload.hpp"

#include <fmt/format.h>

#include <cmath>

#include "kernels/probes.hpp"

namespace gputime {

std::size_t Sizing::fit(std::size_t wanted, std::size_t bytes_each) const {
  while (wanted > 1 && wanted * bytes_each > budget_bytes) {
    wanted /= 2;
  }
  return wanted;
}

void seed_array(const DeviceArray<float>& array, const Sizing& sizing) {
  launch_kernel(device::seed_floats, sizing.whole_gpu(), sizing.stream, array.data(), array.size(),
                sizing.seed);
}

void seed_array(const DeviceArray<double>& array, const Sizing& sizing) {
  launch_kernel(device::seed_doubles, sizing.whole_gpu(), sizing.stream, array.data(), array.size(),
                sizing.seed);
}

void expect_close(double actual, double expected, double tolerance, std::size_t index) {
  const bool close = std::abs(actual - expected) <= tolerance;
  if (!close) {
    throw std::runtime_error(
        fmt::format("the kernel's output is wrong: element {} is {}, and the host reference has {}",
                    index, actual, expected));
  }
}

}  // namespace gputime
