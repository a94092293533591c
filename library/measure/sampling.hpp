#pragma once

#include "library/measure/work_runner.hpp"

namespace gputime::own {

/// Takes a method's readings of the work, until they are precise enough or a limit is reached.
void sample_work(const WorkRunner& runner, SamplingMethod sampling, Measurement& result);

}  // namespace gputime::own
