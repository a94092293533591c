#include "kernels/cuda/injection.hpp"

#include <array>

namespace gputime::injection {
namespace {

using namespace std::chrono_literals;

bool one_in_a_hundred() {
  thread_local int calls = 0;
  return ++calls % 100 == 0;
}

/// One clock's readings must not fall into step with another's, so each has its own count.
bool one_in_a_hundred(Clock clock) {
  thread_local std::array<int, clocks.size()> calls{};
  return ++calls.at(static_cast<std::size_t>(clock)) % 100 == 0;
}

Nanoseconds fast(Nanoseconds reading) { return reading + reading * 3 / 1000; }

Nanoseconds bend_event_time(Nanoseconds reading) {
  switch (state.fault) {
    case Fault::padded_events:
      return reading + 150us;
    case Fault::short_events:
      return reading * 6 / 10;
    case Fault::rare_short_event:
      return one_in_a_hundred() ? reading / 2 : reading;
    case Fault::negative_event:
      return one_in_a_hundred() ? -reading : reading;
    case Fault::fast_events:
      return fast(reading);
    default:
      return reading;
  }
}

}  // namespace

Nanoseconds bend(Clock clock, Nanoseconds reading) {
  if (injected(Fault::coarse_clocks)) {
    return reading - reading % 16us;
  }
  if (clock == Clock::events) {
    return bend_event_time(reading);
  }
  if (injected(Fault::backward_clocks) && one_in_a_hundred(clock)) {
    return reading - 1ms;
  }
  return injected(Fault::fast_host_clock) && clock == Clock::host ? fast(reading) : reading;
}

void delay_clock_read() {
  if (injected(Fault::slow_clock_reads)) {
    stall(50us);
  }
}

void delay_launch() {
  if (injected(Fault::slow_launches)) {
    stall(5us);
  } else if (injected(Fault::stalling_launches) && one_in_a_hundred()) {
    stall(5ms);
  } else if (injected(Fault::costly_tracing) && state.tracing) {
    stall(40us);
  } else if (injected(Fault::costly_residue) && state.attaches > 0) {
    stall(15us);
  } else if (injected(Fault::slow_attach) && state.tracing &&
             !state.launched_since_attach.exchange(true)) {
    stall(85ms);
  }
}

void stall(Nanoseconds duration) {
  const auto end = std::chrono::steady_clock::now() + duration;
  while (std::chrono::steady_clock::now() < end) {
  }
}

}  // namespace gputime::injection
