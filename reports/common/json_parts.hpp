#pragma once

#include <string>

#include "core/json_lines.hpp"
#include "core/result.hpp"
#include "judge/fleet/coverage.hpp"
#include "judge/verdict.hpp"

/// What the JSON of several commands has in common. A number that is not finite becomes null.
namespace gputime {

/// The key of a duration ends in `_ns`.
[[nodiscard]] std::string key_in(Unit unit, std::string key);
/// The keys `value`, `low` and `high`.
[[nodiscard]] Json estimate_json(const Estimate& estimate, Unit unit = Unit::nanoseconds);
[[nodiscard]] Json extras_json(const Item& item);
void to_json(Json& json, const HostFinding& finding);
/// The keys from `id` to `notes`.
[[nodiscard]] Json outcome_json(const Outcome& outcome);
[[nodiscard]] Json figure_json(const Figure& figure);

}  // namespace gputime
