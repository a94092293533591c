#pragma once

#include <span>
#include <string>

#include "core/record.hpp"
#include "gputime/gputime.hpp"

namespace gputime::auditing {

/// Measures all rounds in this process. The caller has checked the subject.
[[nodiscard]] Record record_audit(const WorkTimer& timer, AuditSubject subject,
                                  bool shows_progress);

/// Measures one round as a worker of `gputime audit`, which reads its standard output. Throws once
/// the context is unusable, so that a new worker can take the remaining experiments.
void serve_audit(const WorkTimer& timer, std::span<const std::string> experiments);

}  // namespace gputime::auditing
