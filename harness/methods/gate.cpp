#include "harness/methods/gate.hpp"

#include "kernels/cuda/launch.hpp"

namespace gputime {

Gate::Hold::Hold(Gate& gate, cudaStream_t stream, Nanoseconds deadline) : gate_(&gate) {
  if (!gate.launches_block_) {
    launch_kernel(device::gate, {}, stream, gate.flags_.get(), ++gate.ticket_, deadline.count());
    gate.launches_block_ = deadline >= default_deadline && gate.expired();
  }
  if (gate.launches_block_) {
    throw Unsupported(
        "launches block, as under CUDA_LAUNCH_BLOCKING=1, so no kernel can wait for the host");
  }
}

Gate::Hold::~Hold() { gate_->flags_->released = gate_->ticket_; }

void Gate::require_asynchronous_launches(cudaStream_t stream) {
  {
    const Hold trial(*this, stream);
  }
  CUDA_CHECK(cudaStreamSynchronize(stream));
}

}  // namespace gputime
