#pragma once

#include <optional>
#include <vector>

#include "harness/cupti/activity.hpp"
#include "library/measure/work_runner.hpp"

/// What CUPTI shows of a user's work: `own::Inspection`.
namespace gputime::own {

/// One call, with the kernels that mark its place in the stream's order.
struct MarkedCall {
  std::optional<cupti::Activity> gate;
  std::vector<cupti::Activity> work;
  cupti::Activity after;
  std::vector<cupti::Activity> failed_launches;
  /// In all that was traced, which includes the set-up and the call before.
  std::int64_t graph_kernels = 0;
};

[[nodiscard]] Measurement count_parts(MarkedCall call);

/// `gated` must be false if the work waits for the GPU.
[[nodiscard]] Measurement inspect(const WorkRunner& runner, bool gated);

/// Returns why serial tracing must not be used, or an empty string. Serial tracing would hang if
/// the work's kernels wait for each other, and is not safe for a graph.
[[nodiscard]] std::string objection_to_serial(const Measurement& inspection);

}  // namespace gputime::own
