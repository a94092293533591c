#pragma once

#include "library/audit/judging/timer_audit.hpp"
#include "reports/document/formats.hpp"

namespace gputime::auditing {

inline constexpr int audit_format_version = 1;

/// One timer in full, or the score card of several.
class AuditReport final : public Report {
 public:
  explicit AuditReport(TimerAudits audits) : audits_(std::move(audits)) {}

  [[nodiscard]] const TimerAudits& audits() const { return audits_; }
  /// What follows the headline.
  [[nodiscard]] std::string summary() const;

  [[nodiscard]] Document document() const override;
  [[nodiscard]] std::vector<TestCase> test_cases() const override;
  void rows(const RowSink& sink) const override;
  void json(std::ostream& out) const override;
  [[nodiscard]] std::vector<Metric> metrics() const override;

 private:
  TimerAudits audits_;
};

}  // namespace gputime::auditing
