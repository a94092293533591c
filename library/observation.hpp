#pragma once

#include "library/work_runner.hpp"

namespace gputime::own {

/// The first calls, watched without CUPTI: the `call` part of record/own_kernel.hpp. Nothing may
/// have called the work before.
[[nodiscard]] Measurement watch_calls(Rig& rig);

}  // namespace gputime::own
