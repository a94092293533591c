#pragma once

#include <string>
#include <vector>

#include "judge/compare/comparison.hpp"
#include "reports/document/formats.hpp"

namespace gputime::comparing {

inline constexpr int comparison_format_version = 1;

/// What `compare` has to say, in every format.
class ComparisonReport final : public Report {
 public:
  explicit ComparisonReport(Comparison comparison) : comparison_(std::move(comparison)) {}

  [[nodiscard]] const Comparison& comparison() const { return comparison_; }
  /// What follows the headline.
  [[nodiscard]] std::string summary() const;

  [[nodiscard]] Document document() const override;
  [[nodiscard]] std::vector<TestCase> test_cases() const override;
  void rows(const RowSink& sink) const override;
  void json(std::ostream& out) const override;
  [[nodiscard]] std::vector<Metric> metrics() const override;

 private:
  Comparison comparison_;
};

/// The sections of the report. A section with nothing to show is empty.
[[nodiscard]] Section setup_section(const Comparison& comparison);
[[nodiscard]] Section verdicts_section(const Comparison& comparison);
/// The gravest blockers, then the rest in a section that a terminal does not show.
[[nodiscard]] std::vector<Section> blocker_sections(const Comparison& comparison);
/// A row for each of the host's GPUs and for what blocks it.
[[nodiscard]] std::vector<Block> host_evidence(const Comparison& comparison,
                                               const std::string& host);
/// What the costs that were compared cover: the smallest rises that would have counted.
[[nodiscard]] Text sensitivity_line(const Comparison& comparison);
/// A table and histograms for each GPU model.
[[nodiscard]] std::vector<Section> cost_sections(const Comparison& comparison);

}  // namespace gputime::comparing
