#include "kernels/factories.hpp"

namespace gputime {

Workload make_scale_of(std::size_t bytes, const Sizing& sizing) {
  const Shape shape = sizing.whole_gpu();
  const auto x = shared_array<float>(bytes / (2 * sizeof(float4)) * 4);
  const auto y = shared_array<float>(x->size());
  seed_array(*x, sizing);
  const auto launch = [=](cudaStream_t stream, device::Stamp* stamps) {
    launch_kernel(device::scale, shape, stream, x->data(), y->data(), x->size(), stamps);
  };
  const auto compare = [=](std::size_t index, float actual) {
    expect_close(actual, 2 * device::seeded_value(sizing.seed, index), 0, index);
  };
  return {launch, poisoning(y), comparing_windows(y, compare), shape.blocks};
}

Workload make_scale(const Sizing& sizing) {
  constexpr std::size_t bytes_each = 2 * sizeof(float);
  return make_scale_of(sizing.fit(100'000'000, bytes_each) * bytes_each, sizing);
}

}  // namespace gputime
