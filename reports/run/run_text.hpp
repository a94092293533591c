#pragma once

#include <string>

#include "judge/verdict.hpp"
#include "reports/document/terminal.hpp"

namespace gputime {

/// The set-up, the kernel × method table, what did not pass (failures first), what the policy
/// changed, and each suite's tally.
[[nodiscard]] std::string render_details(const Judgement& judgement, const Style& style);

/// The details, then the verdict.
[[nodiscard]] std::string render_text(const Judgement& judgement, const Style& style);

/// The claim, the figure with its interval, the bound, the cause and the command that reruns it.
[[nodiscard]] std::string describe(const Outcome& outcome);

}  // namespace gputime
