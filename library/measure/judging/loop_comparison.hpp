#pragma once

#include "library/measure/judging/kernel_comparison.hpp"

namespace gputime::own {

/// Compares the records' loops as the cost `id`. The loop decides the result if it fared worse than
/// the GPU's time, which `change` must already hold.
void add_loop(KernelChange& change, const std::string& id, const KernelRecords& before,
              const KernelRecords& after, const Noise& noise, const Policy& policy);

}  // namespace gputime::own
