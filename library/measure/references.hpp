#pragma once

#include "library/measure/guest_bench.hpp"

namespace gputime::own {

/// The method's errors on the reference kernels, as a measurement with only those series and
/// counts. An earlier calibration serves for as long as the SM clock and a few fresh samples agree
/// with it.
[[nodiscard]] Measurement calibration_for(GuestBench& guest, SamplingMethod sampling);

}  // namespace gputime::own
