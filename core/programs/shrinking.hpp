#pragma once

#include <functional>
#include <optional>

#include "core/programs/model.hpp"

namespace gputime::programs {

/// A history, and one rule that it broke.
struct Counterexample {
  History history;
  Breach breach;
  /// The program ran up to this many times to break the rule. 0 if it was not run again.
  std::int64_t tries = 0;
  /// How many of those runs lay between two flushes.
  std::int64_t batch = 20;
};

/// Runs the program, and returns a history of it that breaks the same rule.
using Retry = std::function<std::optional<Counterexample>(const Program&)>;

/// Leaves out operations and threads for as long as the rule still breaks.
[[nodiscard]] Counterexample shrink(Counterexample found, const Retry& retry);

}  // namespace gputime::programs
