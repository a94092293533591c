#pragma once

#include "library/measure/judging/kernel_comparison.hpp"
#include "reports/document/formats.hpp"

namespace gputime::own {

/// What `compare` has to say of users' own kernels.
class KernelComparisonReport final : public Report {
 public:
  explicit KernelComparisonReport(KernelComparison comparison)
      : comparison_(std::move(comparison)) {}

  [[nodiscard]] ReportKind kind() const override {
    return {
        "kernel_comparison", {"method", "old_ns", "new_ns", "old_loop_ns", "new_loop_ns"}, "", 2};
  }
  [[nodiscard]] std::string summary() const override;
  [[nodiscard]] Document document() const override;
  [[nodiscard]] std::vector<Item> items() const override;
  void tables(JsonLines& writer) const override;

 private:
  KernelComparison comparison_;
};

}  // namespace gputime::own
