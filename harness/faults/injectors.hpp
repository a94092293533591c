#pragma once

#include <map>

#include "suites/faults.hpp"

namespace gputime::fault_library {

/// The function that puts each fault of one topic in place.
using Injectors = std::map<Fault, void (*)()>;
using Topic = Injectors();

Topic stream_faults, queuing_faults, kernel_faults, clock_faults, tracing_faults, record_faults,
    field_faults, disturbances;

}  // namespace gputime::fault_library
