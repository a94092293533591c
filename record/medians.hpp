#pragma once

#include <optional>
#include <string_view>

#include "record/evidence.hpp"

/// Samples for display. What a record lacks or has malformed is empty here, since the checks that
/// need it already say so.
namespace gputime {

[[nodiscard]] Samples series_or_none(const Evidence& evidence, const Experiment& experiment,
                                     std::string_view series);
[[nodiscard]] Samples excess_or_none(const Evidence& evidence, const Experiment& experiment,
                                     std::string_view series = "reading_ns");
[[nodiscard]] std::optional<double> median_if_any(const Samples& samples);

/// The median of a series of `experiment::timing`.
[[nodiscard]] std::optional<double> typical(const Evidence& evidence, Method method,
                                            std::string_view kernel, std::string_view series);
/// The kernel's own median duration, under the first method that was measured.
[[nodiscard]] std::optional<double> typical_witness(const Evidence& evidence,
                                                    std::string_view kernel);

}  // namespace gputime
