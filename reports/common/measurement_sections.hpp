#pragma once

#include "core/evidence.hpp"
#include "reports/document/document.hpp"

/// One record's samples as tables and charts. A section with nothing to show is empty.
namespace gputime::section {

[[nodiscard]] Section accuracy(const Evidence& evidence);
[[nodiscard]] Section kernels(const Evidence& evidence);
[[nodiscard]] Section histograms(const Evidence& evidence);
[[nodiscard]] Section cold_and_warm(const Evidence& evidence);
[[nodiscard]] Section overhead(const Evidence& evidence);

}  // namespace gputime::section
