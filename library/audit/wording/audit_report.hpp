#pragma once

#include "library/audit/judging/timer_audit.hpp"
#include "reports/document/formats.hpp"

namespace gputime::auditing {

/// One timer in full, or the score card of several.
class AuditReport final : public Report {
 public:
  explicit AuditReport(TimerAudits audits) : audits_(std::move(audits)) {}

  [[nodiscard]] ReportKind kind() const override { return {"audit", {"timer", "work"}}; }
  [[nodiscard]] std::string summary() const override;
  [[nodiscard]] Document document() const override;
  [[nodiscard]] std::vector<Item> items() const override;
  void all_items(const ItemSink& sink) const override;
  void tables(JsonLines& json) const override;
  [[nodiscard]] std::vector<Metric> gauges() const override;

 private:
  TimerAudits audits_;
};

}  // namespace gputime::auditing
