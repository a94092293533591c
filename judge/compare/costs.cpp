#include "judge/compare/costs.hpp"

#include <cmath>

#include "suites/catalogue.hpp"

namespace gputime::comparing {
namespace {

constexpr double us = 1e3;
constexpr double ms = 1e6;

constexpr Sensitivity launch_floor{
    .threshold = {0.06},
    .spread = 0.03,
    .drift = 0.025,
    .reason = "Fixed host work on the same core follows the host's drift to within 5%."};
constexpr Sensitivity typical_launch{
    .threshold = {0.07},
    .spread = 0.03,
    .drift = 0.025,
    .reason = "Fixed host work on the same core follows the host's drift to within 6%."};

// With no host work to judge against, the thresholds must cover the host's drift.
constexpr Sensitivity host_call{
    .threshold = {0.6, 2.5 * us},
    .spread = 0.08,
    .reason = "The host's time drifts by a third within minutes, and by half between days."};
constexpr Sensitivity unsteady_host_call{
    .threshold = {0.8, 3 * us},
    .spread = 0.1,
    .reason =
        "The host's time drifts by half between days, and this also drifts within a process."};
constexpr Sensitivity two_level_host_call{
    .threshold = {1.5, 6 * us},
    .spread = 0.15,
    .reason = "It differs by a factor of two between healthy processes."};
constexpr Sensitivity tail{
    .threshold = {2, 20 * us},
    .spread = 0.2,
    .reason = "Tails follow the host's interrupts. A stall that matters is several launches long."};
constexpr Sensitivity brief_call{
    .threshold = {1, 1 * us}, .spread = 0.2, .reason = "A cache miss or two already adds half."};
constexpr Sensitivity start_up{
    .threshold = {1.5, 100 * ms},
    .spread = 0.15,
    .reason =
        "It happens once, and doubles with the state of the file cache and the kernel driver."};
constexpr Sensitivity attach{.threshold = {2, 3 * ms},
                             .spread = 0.15,
                             .reason = "It happens once, so there are few samples."};

constexpr Sensitivity device_offset{
    .threshold = {0.1, 0.3 * us},
    .spread = 0.045,
    .drift = 0.02,
    .plus_clock_step = true,
    .reason = "It arises on the GPU, and moves in steps of up to 0.16 µs."};
constexpr Sensitivity long_kernel{.threshold = {0.012},
                                  .spread = 0.0025,
                                  .drift = 0.0015,
                                  .plus_clock_step = true,
                                  .reason = "Runs on one card agree within 0.7%."};
constexpr Sensitivity memory_bound_kernel{
    .threshold = {0.018},
    .spread = 0.0025,
    .drift = 0.0015,
    .plus_clock_step = true,
    .reason = "It follows the memory's speed, in which healthy runs of one model differ by 1.7%."};
constexpr Sensitivity short_kernel{.threshold = {0.03},
                                   .spread = 0.008,
                                   .drift = 0.003,
                                   .plus_clock_step = true,
                                   .reason = "Where its data lies in memory moves it by up to 2%."};
constexpr Sensitivity two_kernels{
    .threshold = {0.04},
    .spread = 0.016,
    .plus_clock_step = true,
    .reason = "It includes the gap between two kernels, which differs between processes."};
constexpr Sensitivity many_kernels{.threshold = {0.25},
                                   .spread = 0.045,
                                   .drift = 0.02,
                                   .plus_clock_step = true,
                                   .reason =
                                       "It is mostly the gaps between its kernels, in which "
                                       "healthy runs of one model differ by 22%."};

SampleSource samples(const Series& series) {
  return [=](const Evidence& evidence) { return evidence.samples(series); };
}
SampleSource errors(const Series& readings) {
  return [=](const Evidence& evidence) { return evidence.errors(readings); };
}
SampleSource counts(const Count& count) {
  return [=](const Evidence& evidence) { return evidence.counts(count); };
}

Samples launches_per_host_work(const Evidence& evidence) {
  const experiment::BackToBackLaunches bursts;
  const Samples launches = evidence.samples(bursts.launch);
  const Samples host_work = evidence.samples(bursts.host_work);
  Samples beside_each;
  for (const double work : host_work) {
    beside_each.insert(beside_each.end(), launches.size() / host_work.size(), work);
  }
  return ratios(launches, beside_each);
}

/// The witnesses of one process. Only a gate is sure to keep the host out of the gaps between
/// launches. So another method's witnesses count only if they agree with the gated ones.
Samples untraced_witnesses(const Evidence& evidence, const Kernel& kernel) {
  // Where the host keeps up, the methods' medians differ by 2% as a standard deviation.
  constexpr double agreement = 0.08;
  const auto witnesses = [&](Method method) {
    return evidence.samples_or_none(experiment::KernelTiming{method, kernel}.witness);
  };
  const double gated = median_if_any(witnesses(Method::events_gated)).value_or(0);
  Samples all;
  for (const MethodInfo& method : methods) {
    const Samples more = witnesses(method.value);
    if (method.clock != Clock::cupti && !more.empty() &&
        (!kernel.several_launches || std::abs(median(more) - gated) <= agreement * gated)) {
      all.insert(all.end(), more.begin(), more.end());
    }
  }
  return all;
}

const Sensitivity& sensitivity_of(const Kernel& kernel) {
  if (kernel.several_launches) {
    return kernel == kernel_named("burst") ? many_kernels : two_kernels;
  }
  if (kernel == kernel_named("scale")) {
    return memory_bound_kernel;
  }
  return kernel.length == Length::brief ? short_kernel : long_kernel;
}

std::vector<Cost> declare() {
  using namespace experiment;
  const SampleSource launch = samples(BackToBackLaunches{}.launch);
  const SampleSource sync = errors(SyncWait{SyncCall::stream}.synced);
  const GraphEvents graph{TimedGraph::replay};
  const ContextCreation context;
  const auto offset = [](Method method) {
    return errors(KernelTiming{method, kernel_named("spin_10us")}.reading);
  };
  // Interference only ever adds time, so on the host a low quantile is the steadiest figure.
  std::vector<Cost> all{
      {"launch.p10", "launch, p10", launch, 0.1, host_call, "",
       PerHostWork{launches_per_host_work, launch_floor}},
      {"launch.p50", "launch, median", launch, 0.5, unsteady_host_call, "Launch",
       PerHostWork{launches_per_host_work, typical_launch}},
      {"launch.p99", "launch, p99", launch, 0.99, tail},
      {"sync.p25", "launch and sync, p25", sync, 0.25, host_call,
       "Launch and sync, minus the kernel"},
      {"sync.p90", "launch and sync, p90", sync, 0.9, tail},
      {"sync.return", "sync's return, p25", samples(Causality{Clock::gpu}.lag), 0.25, host_call},
      {"graph.launch.p25", "graph launch, p25", samples(graph.launch), 0.25, two_level_host_call,
       "Graph launch"},
      {"graph.launch.p90", "graph launch, p90", samples(graph.launch), 0.9, tail},
      {"graph.offset", "offset of event nodes", errors(graph.reading), 0.5, device_offset},
      {"offset.host_synced", "offset of host_synced", offset(Method::host_synced), 0.5,
       unsteady_host_call},
      {"offset.events", "offset of events", offset(Method::events), 0.5, unsteady_host_call,
       "Offset of events"},
      {"offset.events_gated", "offset of events_gated", offset(Method::events_gated), 0.5,
       device_offset, "Offset of events_gated"},
      {"offset.cupti_concurrent", "offset of cupti_concurrent", offset(Method::cupti_concurrent),
       0.5, device_offset, "Offset of cupti_concurrent"},
      {"offset.cupti_serial", "offset of cupti_serial", offset(Method::cupti_serial), 0.5,
       device_offset, "Offset of cupti_serial"},
      {"overhead.traced", "traced launch, median",
       samples(LaunchCosts{Method::cupti_concurrent}.of(kernel_named("empty"))), 0.5,
       two_level_host_call, "Traced launch"},
      {"overhead.disabled", "launch after tracing, p25", samples(CuptiResidue{}.disabled), 0.25,
       unsteady_host_call, "Launch after tracing is disabled"},
      {"overhead.attach", "first launch after attach", samples(RunsAfterAttach{}.first), 0.5,
       attach},
      {"overhead.nvtx", "NVTX range", samples(NvtxRanges{}.cost), 0.5, brief_call},
      {"startup.driver", "driver start", counts(context.driver), 0.5, start_up},
      {"startup.context", "context creation", counts(context.first_call), 0.5, start_up},
  };
  for (const Kernel& kernel : canonical_kernels) {
    if (!kernel.is_spin() && kernel != kernel_named("empty")) {
      all.push_back(
          {.id = "kernel." + std::string{kernel.name},
           .name = "kernel: " + std::string{kernel.name},
           .samples =
               [=](const Evidence& evidence) { return untraced_witnesses(evidence, kernel); },
           .quantile = 0.5,
           .sensitivity = sensitivity_of(kernel),
           .kernel = kernel});
    }
  }
  return all;
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): the analyzer loses track of std::function.

}  // namespace

std::string_view Cost::subject() const {
  constexpr auto subjects =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"launch.", "launches"},
                                                                    {"sync.", "syncs"},
                                                                    {"graph.", "graphs"},
                                                                    {"offset.", "timers"},
                                                                    {"overhead.", "profiled calls"},
                                                                    {"startup.", "cold starts"},
                                                                    {"kernel.", "kernels"}});
  for (const auto& [prefix, plural] : subjects) {
    if (id.starts_with(prefix)) {
      return plural;
    }
  }
  return "costs";
}

const std::vector<Cost>& costs() {
  static const std::vector<Cost> all = declare();
  return all;
}

CostSelection select_costs(const std::string& pattern) {
  const bool by_full_id = pattern.starts_with("cost");
  CostSelection chosen;
  if (by_full_id || select({pattern}, Level::full).empty()) {
    for (const Cost& cost : costs()) {
      if (matches(pattern, by_full_id ? cost.full_id() : cost.id)) {
        chosen.push_back(&cost);
      }
    }
  }
  return chosen;
}

}  // namespace gputime::comparing
