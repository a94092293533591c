#include "judge/compare/costs.hpp"

namespace gputime::comparing {
namespace {

constexpr double us = 1e3;
constexpr double ms = 1e6;

/// The host's side of a call differs by up to half between healthy processes. A launch takes
/// about 4 µs, so 5 µs more is twice this threshold.
constexpr CostThreshold host_call{{0.6, 2.5 * us}};
/// Medians, and quartiles of a few dozen samples, also drift within one process.
constexpr CostThreshold unsteady_host_call{{0.8, 3 * us}};
/// A graph's launch takes from 4 to 8 µs in healthy processes, even at its lower quartile.
constexpr CostThreshold graph_launch{{1.5, 6 * us}};
/// Tails follow the host's interrupts, and double between healthy processes. A stall that matters
/// is several launches long.
constexpr CostThreshold tail{{2, 20 * us}};
/// Calls that take a microsecond or less, where a cache miss or two already adds half.
constexpr CostThreshold brief_call{{1, 1 * us}};
/// These offsets arise on the GPU, and repeat within 0.35 µs.
constexpr CostThreshold device_offset{{0.25, 0.6 * us}, true};
/// Kernels repeat within 2% at one clock. Boost moves the clock with the card's temperature.
constexpr CostThreshold kernel_time{{0.25, 5 * us}, true};
/// One-off work in the kernel driver and the file cache, which doubles between healthy processes.
constexpr CostThreshold start_up{{1.5, 100 * ms}};
constexpr CostThreshold attach{{2, 3 * ms}};

using SampleSource = std::function<Samples(const Evidence&)>;

SampleSource samples(const Series& series) {
  return [=](const Evidence& evidence) { return evidence.samples(series); };
}
SampleSource errors(const Series& readings) {
  return [=](const Evidence& evidence) { return evidence.errors(readings); };
}
SampleSource counts(const Count& count) {
  return [=](const Evidence& evidence) { return evidence.counts(count); };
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
  const auto witness = [](const Kernel& kernel) {
    return samples(KernelTiming{Method::events_gated, kernel}.witness);
  };
  // Interference only ever adds time, so on the host a low quantile is the steadiest figure.
  return {
      {"launch.p10", "launch, p10", launch, 0.1, host_call},
      {"launch.p50", "launch, median", launch, 0.5, unsteady_host_call, "Launch"},
      {"launch.p99", "launch, p99", launch, 0.99, tail},
      {"sync.p25", "launch and sync, p25", sync, 0.25, host_call,
       "Launch and sync, minus the kernel"},
      {"sync.p90", "launch and sync, p90", sync, 0.9, tail},
      {"sync.return", "sync's return, p25", samples(Causality{Clock::gpu}.lag), 0.25, host_call},
      {"graph.launch.p25", "graph launch, p25", samples(graph.launch), 0.25, graph_launch,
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
       unsteady_host_call, "Traced launch"},
      {"overhead.disabled", "launch after tracing, p25", samples(CuptiResidue{}.disabled), 0.25,
       unsteady_host_call, "Launch after tracing is disabled"},
      {"overhead.attach", "first launch after attach", samples(RunsAfterAttach{}.first), 0.5,
       attach},
      {"overhead.nvtx", "NVTX range", samples(NvtxRanges{}.cost), 0.5, brief_call},
      {"startup.driver", "driver start", counts(context.driver), 0.5, start_up},
      {"startup.context", "context creation", counts(context.first_call), 0.5, start_up},
      {"kernel.scale", "kernel: scale", witness(kernel_named("scale")), 0.5, kernel_time},
      {"kernel.attention", "kernel: attention", witness(kernel_named("attention")), 0.5,
       kernel_time},
  };
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): the analyzer loses track of std::function.

}  // namespace

const std::vector<Cost>& costs() {
  static const std::vector<Cost> all = declare();
  return all;
}

}  // namespace gputime::comparing
