#pragma once

#include "core/evidence.hpp"
#include "reports/document/document.hpp"

/// One record's samples as tables and charts. A section with nothing to show is empty.
namespace gputime::section {

[[nodiscard]] Section accuracy(const Evidence& evidence);
/// That section, and all the others.
[[nodiscard]] std::vector<Section> measurements(const Record& record);

}  // namespace gputime::section
