#pragma once

#include <cstddef>
#include <vector>

namespace gputime {

/// Logical CPUs, by Linux's numbers.
using CpuSet = std::vector<int>;

/// The CPUs that this thread may use, with one entry for each physical core, in socket order.
[[nodiscard]] std::vector<CpuSet> allowed_cores();

/// Divides the cores evenly, keeping neighbours together. There are fewer than `shares` sets if
/// there are fewer cores.
[[nodiscard]] std::vector<CpuSet> divide_cores(const std::vector<CpuSet>& cores,
                                               std::size_t shares);

/// Confines this thread, and the processes that it starts from now on.
void confine_to(const CpuSet& cpus);

}  // namespace gputime
