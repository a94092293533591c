#include "reports/catalogue/cost_catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace gputime {
namespace {

std::string threshold_text(const comparing::Sensitivity& sensitivity) {
  const Threshold& threshold = sensitivity.threshold;
  return fmt::format(
      "{:g}%{}", 100 * threshold.share,
      threshold.absolute_ns > 0 ? " and " + format_duration(threshold.absolute_ns) : "");
}

/// The last of the ways to read the cost, which is the finest.
const comparing::Cost& finest(const comparing::Cost& cost) {
  const auto readings = comparing::cost_readings() | std::views::reverse;
  return *std::ranges::find(readings, cost.id, &comparing::Cost::id);
}

const comparing::Sensitivity& known_of(const comparing::Cost& cost) {
  return finest(cost).sensitivity(finest(cost).per_host_work != nullptr);
}

std::string threshold_of(const comparing::Cost& cost) {
  const comparing::Cost& reading = finest(cost);
  return threshold_text(known_of(cost)) +
         (reading.against_peers ? " against the other short calls" : "") +
         (reading.per_host_work ? " against host work" : "");
}

std::string_view reason_of(const comparing::Cost& cost) { return known_of(cost).reason; }

/// For a row of the cost table: the call, and who pays for it.
std::string subject_of(const comparing::Cost& cost) {
  const CostRow* const row = finest(cost).row;
  return cost.row == nullptr && row != nullptr ? std::string{row->reason} : cost.name;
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
          {Facts{{{"cost", subject_of(cost)},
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
      "beyond the noise; see [validating a driver](validating-a-driver.md#costs).\n\n| Cost | "
      "What, and who pays for it "
      "| Threshold | Why that |\n|---|---|---|---|\n";
  for (const comparing::Cost* cost : costs) {
    page += fmt::format("| `{}` | {} | {} | {} |\n", cost->full_id(), subject_of(*cost),
                        threshold_of(*cost), reason_of(*cost));
  }
  return costs.empty() ? "" : page;
}

}  // namespace gputime
