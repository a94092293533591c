#pragma once

#include "core/json_lines.hpp"
#include "judge/fleet/coverage.hpp"
#include "judge/verdict.hpp"
#include "reports/document/formats.hpp"

/// What the JSON of several commands has in common. A number that is not finite becomes null.
namespace gputime {

void to_json(Json& json, const HostFinding& finding);
/// The keys from `id` to `notes`.
[[nodiscard]] Json outcome_json(const Outcome& outcome);
[[nodiscard]] Json figure_json(const Figure& figure);

}  // namespace gputime
