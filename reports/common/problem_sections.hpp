#pragma once

#include "judge/fleet/fleet.hpp"
#include "reports/document/document.hpp"

/// What went wrong. A section with nothing to say is empty.
namespace gputime::section {

[[nodiscard]] Section bad_inputs(const std::vector<BadInput>& inputs);
[[nodiscard]] Section shortfalls(const Fleet& fleet);
[[nodiscard]] Section causes(const Fleet& fleet);
[[nodiscard]] Section notices(const Fleet& fleet);
[[nodiscard]] Section outliers(const Fleet& fleet);
[[nodiscard]] Section superseded(const Fleet& fleet);

}  // namespace gputime::section
