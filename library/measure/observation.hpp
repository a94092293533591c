#pragma once

#include "library/measure/work_runner.hpp"

namespace gputime::own {

/// Measures the first calls without CUPTI, for `own::FirstCalls`. The work must not have run yet.
/// Sets the runner's pace.
[[nodiscard]] Measurement watch_calls(WorkRunner& runner);

}  // namespace gputime::own
