#pragma once

#include <optional>

#include "harness/methods/clock_reads.hpp"
#include "harness/methods/gate.hpp"
#include "harness/methods/timer.hpp"

namespace gputime {

class EventTimer final : public Timer {
 public:
  /// Without a gate the interval includes the time that the host takes to launch.
  EventTimer(cudaStream_t stream, Gate* gate) : stream_(stream), gate_(gate) {}

  void time(const Launch& launch) override {
    std::optional<Gate::Hold> hold;
    if (gate_ != nullptr) {
      hold.emplace(*gate_, stream_);
    }
    record_event(start_, stream_);
    launch();
    record_event(end_, stream_);
    hold.reset();
    readings.push_back(event_time(start_, end_));
    if (gate_ != nullptr && gate_->expired()) {
      throw std::runtime_error("the gate opened at its deadline: queuing the work blocked");
    }
  }

 private:
  cudaStream_t stream_;
  Gate* gate_;
  Event start_ = make_event();
  Event end_ = make_event();
};

}  // namespace gputime
