#pragma once

#include <vector>

#include "library/measure/judging/timed_kernels.hpp"
#include "reports/document/formats.hpp"

/// Reports on users' own kernels. Their records have no checks, so nothing here is a violation.
namespace gputime::own {

inline constexpr int report_format_version = 1;

class KernelReport final : public Report {
 public:
  explicit KernelReport(TimedKernels timed) : timed_(std::move(timed)) {}

  [[nodiscard]] const TimedKernels& timed() const { return timed_; }

  [[nodiscard]] Document document() const override;
  [[nodiscard]] std::vector<TestCase> test_cases() const override;
  void rows(const RowSink& sink) const override;
  void json(std::ostream& out) const override;

 private:
  TimedKernels timed_;
};

}  // namespace gputime::own
