#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "record/kernel.hpp"
#include "suites/check.hpp"

/// The claims, a topic a file, and the words that they are written in.
namespace gputime::claims {

using Topic = void(std::vector<Check>& checks);
Topic async, warmup, overhead, agreement, clocks, steadiness, tracing, streams, graphs, startup,
    nvtx;

// Figures are doubles in their unit, and durations among them are nanoseconds.
inline constexpr double us = 1e3;
inline constexpr double ms = 1e6;

/// How far two clocks' rates may differ. NTP may slew CUPTI's clock by half of this.
inline constexpr double rate_tolerance = 1e-3;
/// The coarsest healthy timer steps by 1.024 µs. A coarser one widens no bound, and fails.
inline constexpr double resolution_cap = 2 * us;

[[nodiscard]] Bound at_most(double limit, Unit unit);
[[nodiscard]] Bound at_least(double limit, Unit unit);
/// For a count of offenders.
[[nodiscard]] Bound none();

/// "`head`.`tail`"
[[nodiscard]] std::string id(std::string_view head, std::string_view tail);

/// Says why a claim is not made of a kernel, or nothing if it is.
using Exemption = std::function<std::string_view(const KernelInfo&)>;

/// Adds `declare(kernel)` for each canonical kernel that is not exempt, with the kernel's name
/// appended to its id.
void for_kernels(std::vector<Check>& checks, const Exemption& exemption,
                 const std::function<Check(std::string_view kernel)>& declare);

/// The clock's step as far as `experiment::readings` shows it; infinite if it never moved.
[[nodiscard]] double measured_resolution(const Evidence& evidence, Clock clock);
/// What a bound may allow for: the same, capped. Also needs the GPU clock's readings.
[[nodiscard]] double resolution(const Evidence& evidence, Clock clock);

[[nodiscard]] double largest(const Samples& samples);
/// The most by which `inner` ever exceeds `outer` beyond the rate term; negative if it never does.
[[nodiscard]] double worst_inversion(const Samples& inner, const Samples& outer);

/// The median of one series over the median of another that was not taken in pairs with it.
[[nodiscard]] Estimate ratio_of_medians(const Samples& numerators, const Samples& denominators);

/// How long one SM cycle took in an experiment that has witness_cycles.
[[nodiscard]] double cycle_ns(const Evidence& evidence, const Experiment& experiment);

/// For claims about a kernel's own duration.
inline constexpr std::string_view ends_by_the_clock_reason =
    "it waits for the clock, so nothing can make it take longer";

/// The skeleton of a check that every record of an audit is there and valid.
[[nodiscard]] Check audit_check(std::string id, std::string claim, const Experiment& audit);

/// The experiment's first offender, as a note.
[[nodiscard]] std::function<std::string(const Evidence&)> first_offender(Experiment experiment);

}  // namespace gputime::claims
