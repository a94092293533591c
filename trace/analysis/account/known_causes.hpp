#pragma once

#include <vector>

#include "trace/analysis/account/account.hpp"

namespace gputime::trace {

/// A stretch of a call that explains any idle time of the GPU within it, on whichever thread it is.
struct KnownCause {
  TimeInterval time;
  std::uint32_t call = GpuWork::no_call;
  AccountPart part = AccountPart::start_up;
};

/// The time that calls spent on contexts, loading, allocation, staging copies and the tracer. The
/// result is sorted, and no two causes overlap.
[[nodiscard]] std::vector<KnownCause> known_causes_of(const Profile& profile);

}  // namespace gputime::trace
