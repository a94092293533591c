#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "judge/compare/compared_runs.hpp"
#include "judge/compare/costs.hpp"
#include "judge/policy/policy.hpp"

namespace gputime::comparing {

/// What lies behind a cost that is `slower` or `unclear`.
enum class Attribution : std::uint8_t {
  none,
  more_cycles,
  lower_clock,
  /// A lower clock, which NVML puts down to power or heat.
  throttling,
  /// The two sides may have sized the kernel differently, for lack of memory.
  other_size,
};

struct AttributionInfo {
  Attribution value;
  std::string_view name;
  std::string_view phrase;
};

inline constexpr auto attributions = std::to_array<AttributionInfo>({
    {Attribution::none, "", ""},
    {Attribution::more_cycles, "more_cycles", "they take more cycles"},
    {Attribution::lower_clock, "lower_clock", "the SM clock is lower"},
    {Attribution::throttling, "throttling", "power or heat holds the SM clock down"},
    {Attribution::other_size, "other_size", "the free memory differed, so their sizes may"},
});

/// How one cost moved on one GPU, in nanoseconds.
struct CostChange {
  const Cost* cost = nullptr;
  /// Trimmed means over the processes. Each has half of the change's margin of error. Where the
  /// cost is judged against host work, `after` is scaled to the speed of OLD's host.
  Estimate before;
  Estimate after;
  double threshold = 0;
  /// The change's standard error, if the processes differ only as much as is known.
  double usual_error = 0;
  Change result = Change::ok;
  /// Whether the policy waives the cost, or makes it optional.
  bool excused = false;
  Attribution attribution = Attribution::none;
  /// As shares of OLD's: the time of the host work, and the SM clock that a kernel ran at.
  std::optional<double> host_change;
  std::optional<double> clock_change;

  [[nodiscard]] Estimate change() const { return after - before; }
  /// A duration as a share of OLD's cost.
  [[nodiscard]] double share(double duration) const;
  /// The smallest rise that would have counted as slower.
  [[nodiscard]] double detectable() const;
  /// These two are shares of OLD's cost.
  [[nodiscard]] double rise() const { return share(change().value); }
  [[nodiscard]] double detectable_rise() const { return share(detectable()); }
};

/// The runs on a quiet machine, or all if there are none.
[[nodiscard]] Runs quietest(const Runs& runs);

/// One for each cost that both sides measured. The comparison has `gpu_count` GPUs in all, and
/// each is a chance of a false alarm.
[[nodiscard]] std::vector<CostChange> cost_changes_between(const Runs& before, const Runs& after,
                                                           const Policy& policy,
                                                           std::size_t gpu_count);

/// How one cost moved on like GPUs together, as shares of OLD's cost.
struct PooledChange {
  const Cost* cost = nullptr;
  std::size_t gpus = 0;
  Estimate change;
  double detectable = 0;
  Change result = Change::ok;
  /// A GPU that changed by less has no part in a rise.
  double least_shared = 0;
};

/// There must be at least one change, and all must be of one cost.
[[nodiscard]] PooledChange pool(const std::vector<const CostChange*>& changes);

}  // namespace gputime::comparing
