#pragma once

#include "suites/faults.hpp"

namespace gputime::fault_library {

/// Puts the fault in place, and returns false if it is not one of this topic's.
using Injector = bool(Fault fault);

Injector inject_stream_fault, inject_kernel_fault, inject_clock_fault, inject_tracing_fault,
    inject_record_fault, inject_disturbance;

}  // namespace gputime::fault_library
