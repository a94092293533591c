#pragma once

#include <functional>
#include <vector>

#include "core/record.hpp"

namespace gputime::cli {

/// Measures up to `jobs` of the GPUs at a time, each on CPU cores of its own. `keep` gets the
/// records on this thread, in the GPUs' order.
void measure_side_by_side(const std::vector<Gpu>& gpus, std::size_t jobs,
                          const std::function<Record(const Gpu&)>& measure,
                          const std::function<void(Record)>& keep);

}  // namespace gputime::cli
