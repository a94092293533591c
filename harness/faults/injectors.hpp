#pragma once

#include <functional>
#include <map>

#include "suites/faults.hpp"

namespace gputime::fault_library {

/// Puts a fault in place.
using Injector = std::function<void()>;
using Injectors = std::map<Fault, Injector>;
using Topic = Injectors();

Topic stream_faults, queuing_faults, kernel_faults, clock_faults, tracing_faults, record_faults,
    field_faults, cost_faults, program_faults, disturbances;

}  // namespace gputime::fault_library
