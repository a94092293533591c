#pragma once

#include <optional>

#include "judge/timers/accuracy.hpp"
#include "reports/document/formats.hpp"

namespace gputime::accuracy {

inline constexpr int report_format_version = 1;

/// What `timers` has to say.
class TimersReport final : public Subject {
 public:
  /// The fleet must have one record.
  TimersReport(Fleet fleet, std::optional<Question> question)
      : fleet_(std::move(fleet)), assessments_(assess(fleet_)), question_(question) {}

  /// That of the record's checks, or `unfinished` if a method's errors are not known.
  [[nodiscard]] ExitCode exit_code() const;

  [[nodiscard]] Document document() const override;
  void rows(const RowSink& sink) const override;
  void json(std::ostream& out) const override;

 private:
  [[nodiscard]] std::string summary() const;

  Fleet fleet_;
  std::vector<Assessment> assessments_;
  std::optional<Question> question_;
};

}  // namespace gputime::accuracy
