#include <fmt/format.h>

#include <algorithm>

#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

std::string_view mode_of(Method tracing) {
  return tracing == Method::cupti_serial ? "serial" : "concurrent";
}

Check launch_cost(Method tracing, std::string_view kernel) {
  const Experiment traced = experiment::launch_costs(tracing);
  const Experiment bare = experiment::launch_costs(Method::host);
  const std::string key = fmt::format("{}_ns", kernel);
  return {
      .id = fmt::format("overhead.launch_{}", mode_of(tracing)),
      .claim = fmt::format("A launch under {} tracing costs a bounded multiple of a bare one.",
                           mode_of(tracing)),
      .needs = {bare, traced},
      .figure = {"traced launch / launch in a process that never attached", Unit::ratio,
                 [=](const Evidence& evidence) {
                   return ratio_of_medians(evidence.samples(traced, key),
                                           evidence.samples(bare, key));
                 }},
      .bound = at_most(3, Unit::ratio),
      .reason =
          "Tracing kernels and API calls adds less than a launch's own cost. The rest is room for "
          "two processes to differ.",
      .cause = "this CUPTI and driver trace slowly, or a second tool hooks every call",
      .faults = {Fault::costly_tracing},
  };
}

/// At a lower SM clock a kernel takes more time and no more cycles, and at a higher one the
/// reverse. So only what shows in both is tracing's cost, and boost and the power cap drop out.
Estimate added_duration(const Evidence& evidence, const Experiment& traced,
                        const Experiment& bare) {
  const auto growth = [&](const char* key) {
    return estimate_median(evidence.samples(traced, key)) -
           estimate_median(evidence.samples(bare, key));
  };
  const Estimate in_time = growth("witness_ns");
  const Estimate in_cycles = growth("witness_cycles") * cycle_ns(evidence, bare);
  return {std::min(in_time.value, in_cycles.value), std::min(in_time.low, in_cycles.low),
          std::min(in_time.high, in_cycles.high)};
}

Check duration_cost(Method tracing, std::string_view kernel) {
  const Experiment traced = experiment::timing(tracing, kernel);
  const Experiment bare = experiment::timing(Method::host, kernel);
  return {
      .id = fmt::format("overhead.duration_{}", mode_of(tracing)),
      .claim =
          fmt::format("Under {} tracing a kernel itself runs hardly longer.", mode_of(tracing)),
      .needs = {bare, traced},
      .figure = {"traced witness less that of a process that never attached, in time or in cycles, "
                 "whichever is less",
                 Unit::nanoseconds,
                 [=](const Evidence& evidence) { return added_duration(evidence, traced, bare); }},
      .bound = {Side::at_most, "5% of the bare duration, or 3 µs if that is more",
                [=](const Evidence& evidence) {
                  return std::max(0.05 * median(evidence.samples(bare, "witness_ns")), 3 * us);
                }},
      .reason =
          "Tracing adds a fixed cost to each block, and memory-bound kernels differ by a few "
          "percent between processes.",
      .cause = "CUPTI's instrumentation is heavy",
      .exposure = Exposure::gpu_neighbour,
      .faults = {Fault::tracing_slows_kernels},
  };
}

Check first_launch() {
  const Experiment attach = experiment::attach();
  return {
      .id = "overhead.first_launch",
      .claim = "The first launch after each attach is slower than later ones by a bounded time.",
      .needs = {attach},
      .figure = {"host's share of the first run less a later one's", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   return estimate_median(differences(evidence.samples(attach, "first_ns"),
                                                      evidence.samples(attach, "later_ns")));
                 }},
      .bound = at_most(40 * ms, Unit::nanoseconds),
      .reason =
          "CUPTI allocates its buffers and instruments the module then, in a few "
          "milliseconds. Users have met 85 ms.",
      .cause = "CUPTI is slow to allocate device buffers or to instrument code",
      .faults = {Fault::slow_attach},
      .note =
          [=](const Evidence& evidence) {
            const auto typical = [&](const char* key) {
              return format_duration(median(evidence.samples(attach, key)));
            };
            return fmt::format(
                "the host's share is {} first and {} later; the kernel takes {} and {}",
                typical("first_ns"), typical("later_ns"), typical("first_witness_ns"),
                typical("later_witness_ns"));
          },
  };
}

Statistic residue_after(const char* phase) {
  return {"launch / launch before the first attach", Unit::ratio, [=](const Evidence& evidence) {
            return ratio_of_medians(evidence.samples(experiment::residue(), phase),
                                    evidence.samples(experiment::residue(), "before_ns"));
          }};
}

Check after_disable() {
  return {
      .id = "overhead.after_disable",
      .claim = "What CUPTI leaves behind after it is disabled is bounded.",
      .needs = {experiment::residue()},
      .figure = residue_after("disabled_ns"),
      .bound = at_most(2, Unit::ratio),
      .reason = "Its hooks stay in the driver and make launches about a third slower.",
      .cause = "CUPTI goes on working after cuptiActivityDisable",
      .faults = {Fault::costly_residue},
  };
}

Check after_finalize() {
  return {
      .id = "overhead.after_finalize",
      .claim = "After cuptiFinalize a launch costs what it did before the first attach.",
      .needs = {experiment::residue()},
      .figure = residue_after("finalized_ns"),
      .bound = at_most(1.15, Unit::ratio),
      .reason = "That is the noise between bursts of one process, and less than disabling leaves.",
      .cause = "cuptiFinalize does not detach, so a job stays slower once it was profiled",
      .faults = {Fault::tracing_left_on},
  };
}

Check closure() {
  const Experiment both = experiment::closure();
  return {
      .id = "overhead.closure",
      .claim = "An array captured in a closure is filled as fast as one passed directly.",
      .needs = {both, experiment::readings(Clock::gpu)},
      .figure = {"closure less direct witness, either way", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   return magnitude(estimate_median(differences(
                       evidence.samples(both, "closure_ns"), evidence.samples(both, "direct_ns"))));
                 }},
      .bound = {Side::at_most, "5% of the direct time plus the GPU clock's resolution",
                [=](const Evidence& evidence) {
                  return 0.05 * median(evidence.samples(both, "direct_ns")) +
                         resolution(evidence, Clock::gpu);
                }},
      .reason = "The device code is the same. Only where the two arrays lie in memory differs.",
      .cause = "the compiler does not inline the closure",
      .exposure = Exposure::gpu_neighbour,
      .faults = {Fault::slow_closure},
      .note =
          [=](const Evidence& evidence) {
            const auto count = [&](const char* key) { return largest(evidence.counts(both, key)); };
            return fmt::format(
                "direct: {:.0f} registers, {:.0f} host allocations a launch; closure: {:.0f} and "
                "{:.0f}",
                count("direct_registers"), count("direct_allocations"), count("closure_registers"),
                count("closure_allocations"));
          },
  };
}

}  // namespace

void overhead(std::vector<Check>& checks) {
  const auto too_long = [](const KernelInfo& kernel) {
    return kernel.length == Length::over_10ms
               ? "too long to launch back to back, and a launch after such a wait varies fourfold"
               : "";
  };
  const auto has_no_own_duration = [](const KernelInfo& kernel) -> std::string_view {
    if (kernel.ends_by_the_clock()) {
      return ends_by_the_clock_reason;
    }
    return kernel.several_launches ? "its witness spans the host's launches, which tracing slows"
                                   : "";
  };
  for (const Method tracing : {Method::cupti_concurrent, Method::cupti_serial}) {
    for_kernels(checks, too_long,
                [=](std::string_view kernel) { return launch_cost(tracing, kernel); });
    for_kernels(checks, has_no_own_duration,
                [=](std::string_view kernel) { return duration_cost(tracing, kernel); });
  }
  checks.insert(checks.end(), {first_launch(), after_disable(), after_finalize(), closure()});
}

}  // namespace gputime::claims
