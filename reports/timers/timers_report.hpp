#pragma once

#include <optional>

#include "judge/timers/assessment.hpp"
#include "reports/document/formats.hpp"

namespace gputime {

/// What `timers` has to say.
class TimersReport final : public Report {
 public:
  /// The assessment must outlive the report.
  TimersReport(const TimerAssessment& assessment, std::optional<TimerQuestion> question)
      : assessment_(&assessment), question_(question) {}

  [[nodiscard]] ReportKind kind() const override;
  [[nodiscard]] std::string summary() const override;
  [[nodiscard]] Document document() const override;
  [[nodiscard]] std::vector<Item> items() const override;
  void tables(JsonLines& json) const override;

 private:
  [[nodiscard]] std::string recommendation() const;

  const TimerAssessment* assessment_;
  std::optional<TimerQuestion> question_;
};

}  // namespace gputime
