#pragma once

#include "judge/fleet/fleet.hpp"
#include "reports/document/document.hpp"

/// The parts of a report's document. One with nothing to say is empty.
namespace gputime::section {

// findings.cpp
[[nodiscard]] Section bad_inputs(const std::vector<BadInput>& inputs);
[[nodiscard]] Section shortfalls(const Fleet& fleet);
[[nodiscard]] Section causes(const Fleet& fleet);
[[nodiscard]] Section notices(const Fleet& fleet);
[[nodiscard]] Section outliers(const Fleet& fleet);
[[nodiscard]] Section hosts_to_hold(const Fleet& fleet);

// census.cpp
[[nodiscard]] Section gpus(const Fleet& fleet);
[[nodiscard]] Section spread(const Fleet& fleet);
[[nodiscard]] Section records(const Fleet& fleet);
[[nodiscard]] Section set_up(const Member& member);

// checks.cpp
/// Every check by suite, drawn against its bound.
[[nodiscard]] Section checks(const Fleet& fleet);
/// The `most` checks with the least headroom over all records.
[[nodiscard]] Table headroom(const Fleet& fleet, std::size_t most);

// measurements.cpp
[[nodiscard]] Section accuracy(const Evidence& evidence);
[[nodiscard]] Section kernels(const Evidence& evidence);
[[nodiscard]] Section histograms(const Evidence& evidence);
[[nodiscard]] Section cold_and_warm(const Evidence& evidence);
[[nodiscard]] Section overhead(const Evidence& evidence);

}  // namespace gputime::section
