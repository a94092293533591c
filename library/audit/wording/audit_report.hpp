#pragma once

#include "library/audit/judging/timer_audit.hpp"
#include "reports/document/plain_report.hpp"

namespace gputime::auditing {

/// One timer in full, or the score card of several.
[[nodiscard]] PlainReport audit_report(const TimerAudits& audits);
/// All of that but the document.
[[nodiscard]] ReportParts audit_exports(const TimerAudits& audits);

}  // namespace gputime::auditing
