#pragma once

#include <optional>

#include "judge/timers/assessment.hpp"
#include "reports/document/plain_report.hpp"

namespace gputime {

[[nodiscard]] PlainReport timers_report(const TimerAssessment& assessment,
                                        const std::optional<TimerQuestion>& question = {});

}  // namespace gputime
