#pragma once

#include <atomic>

#include "suites/faults.hpp"

/// The fault that `gputime selftest` asked this worker for. Without one, each hook below costs a
/// comparison and changes nothing.
namespace gputime::injection {

struct State {
  Fault fault = Fault::none;
  /// Kept by the CUPTI layer, for the faults that depend on it.
  int attaches = 0;
  bool tracing = false;
  std::atomic<bool> launched_since_attach = false;
};

inline State state;

/// Of `Fault::skewed_clocks`.
inline constexpr std::chrono::microseconds skew{8};

[[nodiscard]] inline bool active() { return state.fault != Fault::none; }

/// What the fault makes of a true time stamp or interval of `clock`.
[[nodiscard]] Nanoseconds bend(Clock clock, Nanoseconds reading);
/// The fault's cost of reading a clock.
void delay_clock_read();
/// The fault's cost of a launch.
void delay_launch();
/// Keeps the thread busy, by the true clock.
void stall(Nanoseconds duration);

}  // namespace gputime::injection

namespace gputime {

[[nodiscard]] inline bool injected(Fault fault) { return injection::state.fault == fault; }

}  // namespace gputime
