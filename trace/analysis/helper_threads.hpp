#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "trace/analysis/open_ranges.hpp"

namespace gputime::trace {

/// Which calls a thread made on behalf of another, as PyTorch's autograd threads do for the thread
/// that calls `backward`. CUPTI does not record this. A call is taken to be made for a thread that
/// sat in a range without making any CUDA call of its own. The key is that thread. Its helpers'
/// calls are sorted by their start.
using HelperCalls = std::map<std::uint32_t, std::vector<const Call*>>;

[[nodiscard]] HelperCalls helper_calls_of(const Process& process, const OpenRanges& open);

}  // namespace gputime::trace
