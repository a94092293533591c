#pragma once

#include <optional>

#include "judge/timers/assessment.hpp"
#include "reports/document/formats.hpp"

namespace gputime {

inline constexpr int timers_format_version = 1;

/// What `timers` has to say.
class TimersReport final : public Report {
 public:
  /// The assessment must outlive the report.
  TimersReport(const TimerAssessment& assessment, std::optional<TimerQuestion> question)
      : assessment_(&assessment), question_(question) {}

  [[nodiscard]] Document document() const override;
  void rows(const RowSink& sink) const override;
  void json(std::ostream& out) const override;

 private:
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] std::string recommendation() const;

  const TimerAssessment* assessment_;
  std::optional<TimerQuestion> question_;
};

}  // namespace gputime
