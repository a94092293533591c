#pragma once

#include <vector>

#include "library/measure/judging/timed_kernels.hpp"
#include "reports/document/formats.hpp"

/// Reports on users' own kernels. Their records have no checks, so nothing here is a violation.
namespace gputime::own {

class KernelReport final : public Report {
 public:
  explicit KernelReport(TimedKernels timed) : timed_(std::move(timed)) {}

  [[nodiscard]] ReportKind kind() const override;
  [[nodiscard]] std::string summary() const override { return document().summary; }
  [[nodiscard]] Document document() const override;
  [[nodiscard]] std::vector<Item> items() const override;
  void all_items(const ItemSink& sink) const override;
  void tables(JsonLines& json) const override;

 private:
  TimedKernels timed_;
};

}  // namespace gputime::own
