#pragma once

#include <functional>
#include <optional>

#include "core/stream_calls.hpp"
#include "harness/experiments/bench.hpp"
#include "kernels/relay.hpp"

namespace gputime::experiment {

/// One way to queue work, between a kernel that sends a ticket and one that receives it. The ticket
/// arrives only if the work runs wholly after the first kernel and before the second.
class RelayRace {
 public:
  /// Throws Unsupported if the GPU lacks this way.
  RelayRace(QueueCall call, Bench& bench);

  struct Lap {
    /// The host's time to queue everything. The sender waits meanwhile, for up to 2 ms.
    Nanoseconds queuing;
    /// From the sender's end to the receiver's start.
    Nanoseconds gap;
    /// What the receiver found, if it was not what the work should have left.
    std::optional<std::string> disorder;
  };

  /// Calls `around(queue_work)` between the launches of the two kernels, and waits for the device.
  Lap run(const std::function<void(const Launch&)>& around);

  [[nodiscard]] cudaStream_t stream() const { return leg_.stream; }

  /// The work, and where it finds and leaves the ticket.
  struct Leg {
    cudaStream_t stream;
    device::Ends from;
    device::Ends to;
    Launch queue;
    /// Whether a memset takes the ticket's place.
    bool sets_first = false;
    bool sets_last = false;
  };

 private:
  Pinned<device::Baton> baton_;
  Leg leg_;
  /// Time for work that does not wait its turn to start.
  Nanoseconds hold_;
  /// Counts through all races, as they share their buffers.
  static inline std::uint32_t last_ticket = 0;
};

}  // namespace gputime::experiment
