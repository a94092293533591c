#pragma once

#include <optional>
#include <string>

#include "core/programs/shrinking.hpp"
#include "judge/verdict.hpp"

namespace gputime {

/// A CUDA program that needs only the toolkit, and exits 1 where this rule breaks.
[[nodiscard]] std::string reproducer_of(const programs::Counterexample& example,
                                        const Record& record);
/// The same for the smallest program that broke a rule of a failed check, if any did.
[[nodiscard]] std::optional<std::string> reproducer_of(const Judgement& judgement);

}  // namespace gputime
