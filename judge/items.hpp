#pragma once

#include <vector>

#include "core/result.hpp"
#include "judge/fleet/fleet.hpp"

/// What the judge found, as items.
namespace gputime {

[[nodiscard]] std::vector<Item> items_of(const std::vector<BadInput>& inputs);
[[nodiscard]] Subject subject_of(const JudgedRecord& judged);
/// With the claim, the notes and the command for a rerun as extra values.
[[nodiscard]] Item item_of(const Outcome& outcome, Subject subject,
                           const JudgedRecord& judged = {});
/// Sets all but the subject and the extra values. Reusing one item for a fleet's millions of checks
/// spares their allocations.
void assign(Item& item, const CheckResult& result, const JudgedRecord& judged);
[[nodiscard]] Item item_of(const Outlier& outlier);
[[nodiscard]] Item item_of_superseded(const JudgedRecord& judged);
/// For a cost, its rise as a share of OLD's. Zero for any other item.
[[nodiscard]] double rise_of(const Item& item);
/// Whether a finding about several hosts becomes one item, or one for each host.
enum class PerHost : bool { no, yes };
/// Shortfalls have the status `unfinished`, and notices `pass`.
void add_findings(std::vector<Item>& items, const std::vector<HostFinding>& findings,
                  ExitCode status, PerHost per_host = PerHost::no);
/// All but the checks: bad inputs, shortfalls, notices, outliers and superseded records.
[[nodiscard]] std::vector<Item> findings_of(const Fleet& fleet, PerHost per_host = PerHost::no);
/// The findings, then each check at its worst in any record.
[[nodiscard]] std::vector<Item> items_of(const Fleet& fleet);

}  // namespace gputime
