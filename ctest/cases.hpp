#pragma once

#include "ctest/invocation.hpp"

namespace gputime::conformance {

/// Runs each selected check as a GoogleTest case, and returns the program's exit code. With
/// `measure_first`, it measures for just the cases that pass GoogleTest's filter.
[[nodiscard]] int run_cases(const Settings& settings, const Invocation& invocation,
                            bool measure_first);

}  // namespace gputime::conformance
