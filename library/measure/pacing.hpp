#pragma once

#include "library/measure/work_runner.hpp"

/// Keeps the GPU rested for the burst regime, or loaded for the sustained one.
namespace gputime::own {

/// Idles until the SM clock is back at its rested level, or has stopped rising.
void wait_until_rested(GuestBench& guest);

/// Idles after a sample that took so long, and ended at this clock.
void rest_after_sample(GuestBench& guest, Nanoseconds took, double sm_khz);

/// Calls the work back to back for at least so long. Returns the mean SM clock, in kHz.
double keep_loaded(const WorkRunner& runner, Nanoseconds duration);

/// Calls the work back to back until the SM clock has settled. Returns false if it does not.
[[nodiscard]] bool settle(const WorkRunner& runner);

}  // namespace gputime::own
