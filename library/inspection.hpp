#pragma once

#include <optional>
#include <vector>

#include "harness/cupti/activity.hpp"
#include "library/work_runner.hpp"

/// What CUPTI shows of a user's work: `own::Inspection`.
namespace gputime::own {

/// One call, with the kernels that mark its place in the stream's order.
struct MarkedCall {
  std::optional<cupti::Activity> gate;
  std::vector<cupti::Activity> work;
  cupti::Activity after;
};

[[nodiscard]] Measurement count_parts(MarkedCall call);

/// Only work that does not block can be `gated`.
[[nodiscard]] Measurement inspect(WorkRunner& runner, bool gated);

/// Empty unless the work's kernels may wait for each other. Serial tracing would then hang.
[[nodiscard]] std::string objection_to_serial(const Measurement& inspection);

}  // namespace gputime::own
