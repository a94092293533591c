#pragma once

#include <span>
#include <string>

#include "gputime/gputime.hpp"
#include "library/audit/judging/timer_audit.hpp"

namespace gputime::auditing {

/// Measures all rounds in this process, and judges them. Throws std::invalid_argument for bad
/// options.
[[nodiscard]] TimerAudit audit_in_process(const WorkTimer& timer, const AuditOptions& options);

/// Measures one round as a worker of `gputime audit`, which reads its standard output. Throws once
/// the context is unusable, so that a new worker can take the remaining experiments.
void serve_audit(const WorkTimer& timer, std::span<const std::string> experiments);

}  // namespace gputime::auditing
