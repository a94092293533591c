#include <fmt/format.h>

#include "kernels/factories.hpp"

namespace gputime {

Workload make_spin(Nanoseconds duration) {
  const auto waited_ns = shared_array<std::uint64_t>(1);
  const auto launch = [=](cudaStream_t stream, device::Stamp* stamps) {
    launch_kernel(device::spin, {}, stream, duration.count(), waited_ns->data(), stamps);
  };
  const auto verify = [=](cudaStream_t stream) {
    if (const Nanoseconds waited{waited_ns->download(stream).front()}; waited < duration) {
      throw std::runtime_error(fmt::format("a spin of {} ns ended after {} ns by the GPU's clock",
                                           duration.count(), waited.count()));
    }
  };
  return {launch, [=](cudaStream_t stream) { waited_ns->fill_bytes(0, stream); }, verify};
}

}  // namespace gputime
