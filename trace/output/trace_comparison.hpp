#pragma once

#include <string>
#include <vector>

#include "reports/document/formats.hpp"
#include "trace/analysis/trace_totals.hpp"

namespace gputime::trace {

/// Which parts of the account and which kernels moved between two traces. One trace on each side
/// cannot tell a change from noise, so no change fails.
class TraceComparisonReport final : public Report {
 public:
  TraceComparisonReport(TraceTotals before, TraceTotals after);

  [[nodiscard]] ReportKind kind() const override {
    return {"trace_comparison", {"old_ns", "new_ns", "old_calls", "new_calls"}};
  }
  [[nodiscard]] std::string summary() const override;
  [[nodiscard]] Document document() const override;
  [[nodiscard]] std::vector<Item> items() const override;
  void all_items(const ItemSink& sink) const override;
  void tables(JsonLines& json) const override;

 private:
  struct Move {
    /// A part's key, or a kernel's whole name.
    std::string name;
    std::string shown;
    TraceTotals::Activity before;
    TraceTotals::Activity after;

    [[nodiscard]] TraceTime change() const { return after.total - before.total; }
    /// Only a GPU activity has calls.
    [[nodiscard]] Item item(bool is_activity) const;
  };

  TraceTotals before_;
  TraceTotals after_;
  /// Both lists have the largest change first.
  std::vector<Move> parts_;
  std::vector<Move> activities_;
};

}  // namespace gputime::trace
