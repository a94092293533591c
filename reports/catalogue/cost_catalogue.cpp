#include "reports/catalogue/cost_catalogue.hpp"

#include <fmt/format.h>

namespace gputime {
namespace {

std::string threshold_text(const comparing::Sensitivity& sensitivity) {
  const Threshold& threshold = sensitivity.threshold;
  return fmt::format(
      "{:g}%{}", 100 * threshold.share,
      threshold.absolute_ns > 0 ? " and " + format_duration(threshold.absolute_ns) : "");
}

std::string threshold_of(const comparing::Cost& cost) {
  return cost.per_host_work ? fmt::format("{} against host work; {} without it",
                                          threshold_text(cost.sensitivity(true)),
                                          threshold_text(cost.sensitivity()))
                            : threshold_text(cost.sensitivity());
}

std::string_view reason_of(const comparing::Cost& cost) {
  return cost.sensitivity(cost.per_host_work != nullptr).reason;
}

}  // namespace

Section list_of_costs(const comparing::CostSelection& costs) {
  Table table{"ll"};
  for (const comparing::Cost* cost : costs) {
    table.rows.push_back({cost->full_id(), cost->name});
  }
  return costs.empty() ? Section{} : Section{"Costs that `gputime compare` follows", {table}};
}

Section explanation(const comparing::Cost& cost) {
  return {cost.full_id(),
          {Facts{{{"cost", cost.name},
                  {"claim", "In `gputime compare`, it is not clearly higher in NEW than in OLD."},
                  {"threshold", threshold_of(cost)},
                  {"why", std::string{reason_of(cost)}},
                  {"policy",
                   fmt::format("a tolerance or a waiver with `check: {}`", cost.full_id())}}}}};
}

std::string cost_reference(const comparing::CostSelection& costs) {
  std::string page =
      "\n## Costs\n\n`gputime compare` follows these durations. A rise counts if it is beyond the "
      "threshold and "
      "beyond the noise; see [validating a driver](validating-a-driver.md#costs).\n\n| Cost | What "
      "| Threshold | Why |\n|---|---|---|---|\n";
  for (const comparing::Cost* cost : costs) {
    page += fmt::format("| `{}` | {} | {} | {} |\n", cost->full_id(), cost->name,
                        threshold_of(*cost), reason_of(*cost));
  }
  return costs.empty() ? "" : page;
}

}  // namespace gputime
