#pragma once

#include <functional>
#include <string>

#include "core/experiments.hpp"
#include "harness/cupti/activity.hpp"

/// Compares CUPTI's records with what was launched. This calls no CUDA, so it is tested without a
/// GPU.
namespace gputime::cupti {

/// The launches whose records are expected. Launch n has tag n.
struct Launched {
  Activity::Kind kind = Activity::Kind::kernel;
  std::size_t launches = 0;
  std::size_t records_each = 1;
  /// The `value` that launch n's records must have. Consecutive launches use different values where
  /// possible, to reveal a record that is matched to the wrong launch.
  std::function<std::uint64_t(std::size_t)> signature = [](std::size_t) { return 1U; };
};

/// Adds to all counts but `executed`. Each record counts as exactly one of valid, zero, reversed,
/// doubled and misattributed. A record is misattributed if it belongs to the wrong launch, or lies
/// outside the traced time.
void count_records(const ActivityLog& trace, const Launched& launched,
                   const experiment::RecordCounts& counts, Measurement& result);

/// For one-block kernels whose records may have no launch's correlation id, as inside a graph's
/// while node. Takes all records as those of one launch, and counts those that match no launch as
/// `untagged`.
void count_untagged_records(ActivityLog trace, std::size_t launches, std::size_t records_each,
                            const experiment::RecordCounts& counts, Measurement& result);

/// One pass pushes "outer n", launches, pushes "inner n", launches, pops, launches, pops and
/// launches. All four launches carry tag n, and the k-th has k blocks.
struct RangePass {
  static constexpr unsigned launches = 4;
  [[nodiscard]] static std::string outer(std::size_t pass) {
    return "outer " + std::to_string(pass);
  }
  [[nodiscard]] static std::string inner(std::size_t pass) {
    return "inner " + std::to_string(pass);
  }
};

/// Sets the counts of `experiment::NvtxRanges`.
void count_flawed_ranges(const ActivityLog& trace, std::size_t passes, Measurement& result);

}  // namespace gputime::cupti
