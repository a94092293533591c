#pragma once

#include "judge/doctor/diagnosis.hpp"
#include "reports/document/document.hpp"

namespace gputime {

[[nodiscard]] Section diagnosis_section(const Diagnosis& diagnosis);

}  // namespace gputime
