#pragma once

#include "library/measure/judging/kernel_comparison.hpp"
#include "reports/document/formats.hpp"

namespace gputime::own {

inline constexpr int comparison_format_version = 1;

/// What `compare` has to say of users' own kernels.
class KernelComparisonReport final : public Report {
 public:
  explicit KernelComparisonReport(KernelComparison comparison)
      : comparison_(std::move(comparison)) {}

  [[nodiscard]] const KernelComparison& comparison() const { return comparison_; }

  [[nodiscard]] Document document() const override;
  [[nodiscard]] std::vector<TestCase> test_cases() const override;
  void rows(const RowSink& sink) const override;
  void json(std::ostream& out) const override;

 private:
  [[nodiscard]] std::string summary() const;

  KernelComparison comparison_;
};

}  // namespace gputime::own
