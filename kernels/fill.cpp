#include "kernels/factories.hpp"

namespace gputime {

Workload make_fill(bool by_closure, const Sizing& sizing) {
  const Shape shape = sizing.whole_gpu();
  const float value = device::seeded_value(sizing.seed, 0);
  const auto array = shared_array<float>(sizing.fit(std::size_t{256} * 256 * 256, sizeof(float)));
  const auto launch = [=](cudaStream_t stream, device::Stamp* stamps) {
    if (by_closure) {
      launch_kernel(device::fill_closure, shape, stream, {array->data(), value}, array->size(),
                    stamps);
    } else {
      launch_kernel(device::fill_direct, shape, stream, array->data(), value, array->size(),
                    stamps);
    }
  };
  const auto compare = [=](std::size_t index, float got) { expect_close(got, value, 0, index); };
  return {launch, poisoning(array), comparing_windows(array, compare), shape.blocks};
}

}  // namespace gputime
