#include "kernels/factories.hpp"

namespace gputime {

namespace device {
void empty(Stamp* stamps);
}  // namespace device

namespace {

/// This kernel's only output is its witness, and the harness checks at every run that the witness
/// is new.
class Empty final : public Workload {
 public:
  void launch(cudaStream_t stream, device::Stamp* stamps) override {
    launch_kernel(device::empty, {}, stream, stamps);
  }
  void poison(cudaStream_t /*stream*/) override {}
  void verify(cudaStream_t /*stream*/) const override {}
};

}  // namespace

std::unique_ptr<Workload> make_empty(const Sizing& /*sizing*/) { return std::make_unique<Empty>(); }

}  // namespace gputime
