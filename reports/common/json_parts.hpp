#pragma once

#include <string_view>

#include "core/inputs.hpp"
#include "core/json_lines.hpp"
#include "judge/fleet/coverage.hpp"
#include "judge/verdict.hpp"

/// What the JSON of every command has in common.
namespace gputime {

/// The keys from `format` to `summary`.
[[nodiscard]] Json json_heading(std::string_view format, int version, ExitCode code,
                                std::string_view summary);

void to_json(Json& json, const BadInput& input);
void to_json(Json& json, const HostFinding& finding);
/// The keys from `id` to `notes`.
[[nodiscard]] Json outcome_json(const Outcome& outcome);
[[nodiscard]] Json figure_json(const Figure& figure);
/// The estimate must be a duration in nanoseconds.
[[nodiscard]] Json json_in_ns(const Estimate& estimate);

}  // namespace gputime
