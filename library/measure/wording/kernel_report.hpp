#pragma once

#include "library/measure/judging/timed_kernels.hpp"
#include "reports/document/plain_report.hpp"

/// Reports on users' own kernels. Their records have no checks, so nothing here is a violation.
namespace gputime::own {

[[nodiscard]] PlainReport kernel_report(const TimedKernels& timed);
/// All of that but the document.
[[nodiscard]] ReportParts kernel_exports(const TimedKernels& timed);

}  // namespace gputime::own
