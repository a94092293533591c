#pragma once

#include <optional>

#include "trace/analysis/account/account.hpp"

namespace gputime::trace {

/// One pass of the program's main loop. It lasts until the next one begins, and neither begins nor
/// ends before the GPU has finished the work that was launched until then.
struct LoopStep {
  /// Counts from 1.
  std::size_t number = 0;
  /// Of its range, or else of the GPU work that begins it.
  NameId name = 0;
  TimeInterval time;
  PartTimes parts;
};

struct LoopSteps {
  /// Whether ranges mark the steps, and not the repetition of the GPU work.
  bool from_ranges = false;
  /// The ranges' label, or the GPU work that begins each step.
  NameId name = 0;
  std::size_t count = 0;
  PartTimes mean;
  LoopStep median;
  /// The longest step after the warm-up.
  LoopStep worst;
  /// How many steps took much longer than the median.
  std::size_t odd_count = 0;
  /// The longest few of those, longest first.
  std::vector<LoopStep> odd;

  /// The part in which the step exceeds the median step by the most.
  [[nodiscard]] AccountPart grown_part(const LoopStep& step) const {
    PartTimes growth;
    std::ranges::transform(step.parts.parts, median.parts.parts, growth.parts.begin(),
                           std::minus{});
    return growth.greatest();
  }
};

/// Nothing if nothing repeats. The profile's `ranges` and `account` must be set.
[[nodiscard]] std::optional<LoopSteps> steps_of(const Profile& profile);
/// The passes of the outermost loop that the order of the launches shows, as if they were ranges.
[[nodiscard]] std::vector<Range> repeated_launches(const Process& process);

}  // namespace gputime::trace
