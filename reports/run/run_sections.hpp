#pragma once

#include "judge/fleet/fleet.hpp"
#include "reports/document/document.hpp"

/// The parts of a report's document. A section with nothing to show is empty.
namespace gputime::section {

// fleet_sections.cpp
[[nodiscard]] Section gpus(const Fleet& fleet);
[[nodiscard]] Section spread(const Fleet& fleet);
[[nodiscard]] Section records(const Fleet& fleet);
[[nodiscard]] Section set_up(const JudgedRecord& judged);

// check_sections.cpp
/// Each suite's tally. HTML draws every check against its bound.
[[nodiscard]] Section suites(const Judgement& judgement);
[[nodiscard]] Section every_check(const Judgement& judgement);
/// The `most` checks with the least headroom over all records.
[[nodiscard]] Table headroom(const Fleet& fleet, std::size_t most);

}  // namespace gputime::section
