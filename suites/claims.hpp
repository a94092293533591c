#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/clock_properties.hpp"
#include "core/kernel.hpp"
#include "core/version.hpp"
#include "suites/check.hpp"

/// The suites, one in each file, and the helpers that they share.
namespace gputime::claims {

using namespace experiment;

/// Collects the suites' checks.
struct Declarations {
  /// Returns why the claim does not apply to a kernel, or an empty string if it applies.
  using Exemption = std::function<std::string_view(const Kernel&)>;

  std::span<const Kernel> kernels;
  std::vector<Check> checks;

  void add(Check check);
  /// Adds `declare(kernel)` for each kernel that is not exempt, with the kernel's name appended to
  /// its id.
  void for_kernels(const Exemption& exemption, const std::function<Check(const Kernel&)>& declare);
};

using Suite = void(Declarations& suite);
Suite async, warmup, overhead, agreement, clocks, tracing, streams, queuing, graphs, startup, nvtx,
    hardware, generated;
/// The checks of `gputime audit`, which are in a catalogue of their own.
Suite audited_timer;

// Figures are doubles in their unit, and durations among them are nanoseconds.
inline constexpr double us = 1e3;
inline constexpr double ms = 1e6;

/// How far two clocks' rates may differ. NTP may slew CUPTI's clock by half of this.
inline constexpr double rate_tolerance = 1e-3;
/// A coarser clock fails its resolution check, and other bounds allow for no more than this.
inline constexpr double resolution_cap = coarsest_event_step_ns;

[[nodiscard]] Bound at_most(double limit, Unit unit);
[[nodiscard]] Bound at_least(double limit, Unit unit);
/// For a count of offenders.
[[nodiscard]] Bound none();

/// "`head`.`tail`"
[[nodiscard]] std::string id(std::string_view head, std::string_view tail);

/// The methods that time the kernel with this clock. The GPU's clock is the witness's, so every
/// such method depends on it.
[[nodiscard]] std::vector<Method> methods_on(Clock clock);

/// The clock's step, capped at `resolution_cap`, for use in bounds. The evidence must also have the
/// GPU clock's readings.
[[nodiscard]] double resolution(const Evidence& evidence, Clock clock);

[[nodiscard]] double largest(const Samples& samples);
/// The most by which `inner` ever exceeds `outer` after allowing for `rate_tolerance`; negative if
/// it never does.
[[nodiscard]] double worst_inversion(const Samples& inner, const Samples& outer);

/// By default, the series' median.
[[nodiscard]] Statistic figure_of(std::string name, Unit unit, const Series& series,
                                  Estimate (*estimate)(const Samples&) = estimate_median);
/// The median of the differences of two series of durations that were taken in pairs.
[[nodiscard]] Statistic median_difference(std::string name, const Series& longer,
                                          const Series& shorter);
/// The median of the ratios of two series that were taken in pairs.
[[nodiscard]] Estimate median_ratio(const Evidence& evidence, const Series& numerators,
                                    const Series& denominators);
[[nodiscard]] Statistic paired_ratio(std::string name, const Series& numerators,
                                     const Series& denominators);

[[nodiscard]] Statistic total_of(std::string name, const Count& count);

/// The value that all but the highest 15% of the samples stay within. A median would miss a fault
/// in one sample of five. It has no interval, so it is for bounds that are far from the noise.
[[nodiscard]] Estimate all_but_a_few(const Samples& samples);
/// The highest value, and the highest of each end of the intervals.
[[nodiscard]] Estimate highest(const std::vector<Estimate>& estimates);
[[nodiscard]] Estimate lowest(const Estimate& one, const Estimate& other);

/// The median of a series of durations, as text for a note.
[[nodiscard]] std::string typical(const Evidence& evidence, const Series& series);

/// How long one SM cycle took, from a kernel's witness in nanoseconds and in cycles.
[[nodiscard]] double cycle_ns(const Evidence& evidence, const Series& witness,
                              const Series& cycles);

/// The median over fresh processes of the value that `pick` returns for each.
[[nodiscard]] Estimate over_processes(const Evidence& evidence, const ColdRuns& cold,
                                      const auto& pick) {
  return estimate_median(each_of(cold_starts(evidence, cold), pick));
}

/// The sentinel's own experiment has 48 samples.
inline constexpr int least_looks = 40;

/// Each round has two fresh processes, which each make a first run and three warm ones.
inline constexpr int least_cold_runs = 8;

/// Why a claim about a kernel's own duration does not apply to a spin kernel.
inline constexpr std::string_view spin_exemption =
    "it waits for the clock, so nothing can make it take longer";

inline constexpr Excuse before_hopper{
    "the GPU's compute capability is below 9.0",
    [](const Record& record) { return is_older(record.gpu.compute_capability, "9.0"); }};

[[nodiscard]] double flawed_records(const Evidence& evidence,
                                    const experiment::RecordCounts& records);
/// The skeleton of a check that CUPTI gave one valid record for each launch.
[[nodiscard]] Check completeness_check(std::string id, std::string claim,
                                       const experiment::RecordCounts& records);

/// Generated programs would have shown, 19 times in 20, a fault in one of so many launches, copies,
/// events or records. Nothing if the record has too few of them.
[[nodiscard]] std::optional<double> rarest_fault_seen(const Evidence& evidence);

/// Empty if the experiment has none.
[[nodiscard]] std::string first_offender_in(const Evidence& evidence, const Experiment& experiment);
/// The same as a check's note.
[[nodiscard]] std::function<std::string(const Evidence&)> first_offender(
    const Experiment& experiment);

}  // namespace gputime::claims
