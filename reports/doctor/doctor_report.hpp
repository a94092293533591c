#pragma once

#include "judge/doctor/diagnosis.hpp"
#include "reports/document/plain_report.hpp"

namespace gputime {

[[nodiscard]] PlainReport doctor_report(const std::string& host,
                                        const std::vector<Diagnosis>& parts);

}  // namespace gputime
