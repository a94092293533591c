#pragma once

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/owners.hpp"
#include "kernels/probes.hpp"

namespace gputime {

/// Holds a stream with a kernel while the host queues work behind it.
class Gate {
 public:
  /// Longer than the usual 100 ms period of a CPU quota, so that throttling does not open the gate.
  /// It is short enough to wait for once, if launches block.
  static constexpr std::chrono::milliseconds default_deadline{250};

  /// The stream is held for as long as this lives, or until the deadline.
  class Hold {
   public:
    /// Throws Unsupported if launches block.
    Hold(Gate& gate, cudaStream_t stream, Nanoseconds deadline = default_deadline) : gate_(&gate) {
      if (!gate.launches_block_) {
        launch_kernel(device::gate, {}, stream, gate.flags_.get(), ++gate.ticket_,
                      deadline.count());
        gate.launches_block_ = deadline >= default_deadline && gate.expired();
      }
      if (gate.launches_block_) {
        throw Unsupported(
            "launches block, as under CUDA_LAUNCH_BLOCKING=1, so no kernel can wait for the host");
      }
    }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { gate_->flags_->released = gate_->ticket_; }

   private:
    Gate* gate_;
  };

  /// Whether the latest hold reached its deadline.
  [[nodiscard]] bool expired() const { return ticket_ != 0 && flags_->expired == ticket_; }

  /// Throws Unsupported if launches block, which would stall any kernel that waits for the host.
  void require_asynchronous_launches(cudaStream_t stream) {
    {
      const Hold trial(*this, stream);
    }
    CUDA_CHECK(cudaStreamSynchronize(stream));
  }

 private:
  Pinned<device::GateFlags> flags_;
  std::uint32_t ticket_ = 0;
  /// Cached, so that only the first sample waits until the deadline.
  bool launches_block_ = false;
};

}  // namespace gputime
