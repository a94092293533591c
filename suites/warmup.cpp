#include <algorithm>

#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

constexpr std::string_view already_loaded =
    "spin_100us has the same code, which is loaded only once";

Check host_share(const Kernel& kernel) {
  const ColdRuns cold{kernel};
  return {
      .id = "warmup.host_share",
      .claim = "Warm runs beat the cold first run, as the host sees it.",
      .least = {{cold.synced, least_cold_runs}, {cold.witness, least_cold_runs}},
      .figure = {"synced time minus the witness, of the first run / of a warm run", Unit::ratio,
                 [=](const Evidence& evidence) {
                   return over_processes(evidence, cold, [](const ColdStart& start) {
                     return ratios({start.cold_share}, {start.warm_share}).front();
                   });
                 }},
      .bound = at_least(1.5, Unit::ratio),
      .reason =
          "Loading a module costs ten launches or so, and warm runs differ by far less than 50%. "
          "Cold starts are few, so the ratio is taken within each process.",
      .cause = "warm launches are slow, or something loaded the module before its first launch",
      .faults = {"slow_warm_runs"_fault},
  };
}

/// By how much each process's first run differs from its warm ones in both time and cycles. An SM
/// clock that is still rising changes only one of the two.
Samples cold_differences(const Evidence& evidence, const ColdRuns& cold) {
  const double period_ns = cycle_ns(evidence, cold.witness, cold.witness_cycles);
  Samples each;
  for (const Measurement* process : evidence.measured(cold)) {
    const auto first_minus_warm = [&](const Series& series) {
      const Samples runs = samples_of(*process, series);
      return runs.front() - median({runs.begin() + 1, runs.end()});
    };
    const auto [low, high] = std::minmax(
        {first_minus_warm(cold.witness), first_minus_warm(cold.witness_cycles) * period_ns});
    each.push_back(std::clamp(0.0, low, high));
  }
  return each;
}

Check device_time(const Kernel& kernel) {
  const ColdRuns cold{kernel};
  return {
      .id = "warmup.device_time",
      .claim = "On the device, the cold first run takes about as long as a warm one.",
      .least = {{cold.witness, least_cold_runs}, {cold.witness_cycles, least_cold_runs}},
      .figure = {"difference between the cold and the warm witness, in time or in cycles, "
                 "whichever is smaller",
                 Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   return magnitude(estimate_median(cold_differences(evidence, cold)));
                 }},
      .bound = {Side::at_most, "30% of the warm time plus 20 µs",
                [=](const Evidence& evidence) {
                  return 0.3 * over_processes(evidence, cold, &ColdStart::warm_witness).value +
                         20 * us;
                }},
      .reason =
          "A first run misses the instruction cache, the L2 and the TLBs, which costs microseconds "
          "and a share of a memory-bound kernel.",
      .cause = "memory is mapped on first touch, or the memory clock is slow to rise",
      .exposure = Exposure::gpu_neighbour,
      .faults = {"slow_first_run"_fault},
  };
}

}  // namespace

void warmup(Declarations& suite) {
  suite.for_kernels([](const Kernel& kernel) { return kernel.shares_module ? already_loaded : ""; },
                    host_share);
  suite.for_kernels(
      [](const Kernel& kernel) -> std::string_view {
        if (kernel.several_launches) {
          return "its witness spans the host's launches, the slow first ones among them";
        }
        return kernel.is_spin() ? spin_exemption : "";
      },
      device_time);
}

}  // namespace gputime::claims
