#pragma once

#include "library/measure/sampling.hpp"

namespace gputime::own {

/// Times each work in a back-to-back loop, for `own::LoopReadings`.
void take_loops(const StageWorks& works);

}  // namespace gputime::own
