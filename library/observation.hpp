#pragma once

#include "library/work_runner.hpp"

namespace gputime::own {

/// The first calls, watched without CUPTI: `own::FirstCalls`. Nothing may
/// have called the work before.
[[nodiscard]] Measurement watch_calls(WorkRunner& runner);

}  // namespace gputime::own
