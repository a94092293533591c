#include <cmath>
#include <limits>

#include "kernels/factories.hpp"

namespace gputime {

Workload make_norm(const Sizing& sizing) {
  const Shape shape = sizing.whole_gpu();
  const auto matrix = shared_array<double>(sizing.fit(std::size_t{1000} * 1000, sizeof(double)));
  const auto partial_sums = shared_array<double>(shape.blocks);
  const auto norm = shared_array<double>(1);
  const std::shared_ptr result = allocate_pinned<double>(1);
  seed_array(*matrix, sizing);
  double sum = 0;
  for (std::size_t index = 0; index < matrix->size(); ++index) {
    const double element = device::seeded_value(sizing.seed, index);
    sum += element * element;
  }
  const auto launch = [=](cudaStream_t stream, device::Stamp* stamps) {
    launch_kernel(device::norm_squares, shape, stream, matrix->data(), matrix->size(),
                  partial_sums->data(), stamps);
    launch_kernel(device::norm_root, {1, device::block_threads}, stream, partial_sums->data(),
                  partial_sums->size(), norm->data(),
                  stamps == nullptr ? nullptr : stamps + shape.blocks);
    CUDA_CHECK(cudaMemcpyAsync(result.get(), norm->data(), sizeof(double), cudaMemcpyDeviceToHost,
                               stream));
  };
  const auto poison = [=](cudaStream_t stream) {
    poisoning(partial_sums)(stream);
    poisoning(norm)(stream);
    *result = std::numeric_limits<double>::quiet_NaN();
  };
  const auto verify = [result, expected = std::sqrt(sum)](cudaStream_t stream) {
    CUDA_CHECK(cudaStreamSynchronize(stream));
    // Only the order of a million additions differs.
    expect_close(*result, expected, 1e-9 * expected, 0);
  };
  return {launch, poison, verify, shape.blocks + 1, 2};
}

}  // namespace gputime
