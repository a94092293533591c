#pragma once

#include <vector>

#include "reports/document/formats.hpp"
#include "trace/analysis/findings/findings.hpp"

namespace gputime::trace {

/// How the traced program ended. It does not pass if the program failed, since the trace may then
/// lack work that the program was meant to do.
[[nodiscard]] Item program_item(const std::string& command, const std::string& ending);

/// The account, the findings and the tables of a trace. The trace must outlive the report.
class TraceReport final : public Report {
 public:
  explicit TraceReport(const Trace& trace);

  [[nodiscard]] ReportKind kind() const override {
    return {"trace_summary", {"pid", "range", "calls", "mean_ns", "min_ns", "max_ns"}};
  }
  [[nodiscard]] std::string summary() const override;
  [[nodiscard]] Document document() const override;
  [[nodiscard]] std::vector<Item> items() const override;
  void all_items(const ItemSink& sink) const override;
  void tables(JsonLines& json) const override;

 private:
  /// False for a program that only called NVTX, although that also starts a trace.
  [[nodiscard]] bool used_cuda() const;

  const Trace* trace_;
  std::vector<Profile> profiles_;
  TraceFindings findings_;
};

}  // namespace gputime::trace
