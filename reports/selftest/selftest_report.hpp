#pragma once

#include "judge/selftest/trials.hpp"
#include "reports/document/plain_report.hpp"

namespace gputime {

/// `controls` are the runs without a fault, of which there must be one at least.
[[nodiscard]] PlainReport selftest_report(const std::vector<Judgement>& controls,
                                          const std::vector<Trial>& trials);

}  // namespace gputime
