#pragma once

#include "library/measure/work_runner.hpp"

/// Keeps the GPU rested for the burst regime, or loaded for the sustained one.
namespace gputime::own {

/// In the sustained regime, a candidate's turn starts with so much of its own load. Candidates that
/// alternate quickly share one clock, which hides what the hungrier one costs.
inline constexpr Nanoseconds own_load = 500ms;

/// Waits until the SM clock is back at its rested level, or has stopped rising. One thread spins on
/// the GPU meanwhile. That draws too little to keep a power cap on, and wakes a GPU that idles at a
/// low clock.
void wait_until_rested(GuestBench& guest);

/// Idles after a sample that took so long, and ended at this clock.
void rest_after_sample(const WorkRunner& runner, Nanoseconds took, double sm_khz);

/// Calls the work back to back for at least so long. Returns the mean SM clock, in kHz.
double keep_loaded(const WorkRunner& runner, Nanoseconds duration);

/// Calls the work back to back until the SM clock has settled. Returns false if it does not.
[[nodiscard]] bool settle(const WorkRunner& runner);

}  // namespace gputime::own
