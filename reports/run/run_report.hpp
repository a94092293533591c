#pragma once

#include <string>

#include "judge/fleet/fleet.hpp"
#include "reports/document/formats.hpp"

namespace gputime {

inline constexpr int report_format_version = 1;

/// What `run` and `report` have to say, of one record or of thousands.
class Report final : public Subject {
 public:
  explicit Report(Fleet fleet) : fleet_(std::move(fleet)) {}

  [[nodiscard]] const Fleet& fleet() const { return fleet_; }
  /// What follows the headline.
  [[nodiscard]] std::string summary() const;
  /// What the records' own texts do not say, ending with the overall verdict.
  [[nodiscard]] std::string conclusion(const Style& style) const;

  [[nodiscard]] Document document() const override;
  [[nodiscard]] std::vector<TestCase> test_cases() const override;
  void rows(const RowSink& sink) const override;
  void json(std::ostream& out) const override;
  [[nodiscard]] std::string text(const Style& style) const override;

 private:
  Fleet fleet_;
};

/// The word for an exit code in JSON: pass, fail, bad_input, inconclusive or incomplete.
[[nodiscard]] std::string status_word(ExitCode code);
/// ns, ratio, percent, ppm or count.
[[nodiscard]] std::string_view unit_word(Unit unit);
/// at_most or at_least.
[[nodiscard]] std::string_view side_word(Side side);

}  // namespace gputime
