#pragma once

#include <vector>

#include "benchmarks/native/subject.hpp"
#include "gputime/method.hpp"

namespace gputime::benchmark {

/// Readings in ns from a loop of plain CUDA and CUPTI calls, with none of the harness's timers.
[[nodiscard]] std::vector<double> bare_loop(Method method, Subject& subject, cudaStream_t stream,
                                            int samples);

}  // namespace gputime::benchmark
