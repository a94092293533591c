#include "kernels/factories.hpp"

namespace gputime {

/// This kernel's only output is its witness, and the harness checks at every run that the witness
/// is new.
Workload make_empty(const Sizing& /*sizing*/) {
  const auto launch = [](cudaStream_t stream, device::Stamp* stamps) {
    launch_kernel(device::empty, {}, stream, stamps);
  };
  return {launch, [](cudaStream_t) {}, [](cudaStream_t) {}};
}

}  // namespace gputime
