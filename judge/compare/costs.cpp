#include "judge/compare/costs.hpp"

namespace gputime::comparing {
namespace {

constexpr double us = 1e3;
constexpr double ms = 1e6;

/// The host's side of a call differs by up to half between healthy processes. A launch takes
/// about 4 µs, so 5 µs more is twice this floor.
constexpr Floors host_call{0.6, 2.5 * us};
/// Medians, and quartiles of a few dozen samples, also move with the phases of one process.
constexpr Floors unsteady_host_call{0.8, 3 * us};
/// A graph's launch takes from 4 to 8 µs in healthy processes, even at its lower quartile.
constexpr Floors graph_launch{1.5, 6 * us};
/// Tails follow the host's interrupts, and double between healthy processes. A stall that matters
/// is several launches long.
constexpr Floors tail{2, 20 * us};
/// Calls that take a microsecond or less, where a cache miss or two is already half.
constexpr Floors brief_call{1, 1 * us};
/// These offsets arise on the GPU, and repeat within 0.35 µs.
constexpr Floors device_offset{0.25, 0.6 * us, true};
/// Kernels repeat within 2% at one clock. Boost moves the clock with the card's temperature.
constexpr Floors kernel_time{0.25, 5 * us, true};
/// One-off work in the kernel driver and the file cache, which doubles between healthy processes.
constexpr Floors start_up{1.5, 100 * ms};
constexpr Floors attach{2, 3 * ms};

std::vector<Cost> declare() {
  using enum Source;
  namespace of = experiment;
  const Experiment launches = of::launches();
  const Experiment sync = of::sync("stream");
  const Experiment graph = of::graph_events("replay");
  const auto spin = [](Method method) { return of::timing(method, "spin_10us"); };
  const auto kernel = [](const char* name) { return of::timing(Method::events_gated, name); };
  // Interference only ever adds time, so on the host a low quantile is the steadiest figure.
  return {
      {"launch.p10", "launch, p10", launches, "launch_ns", series, 0.1, host_call},
      {"launch.p50", "launch, median", launches, "launch_ns", series, 0.5, unsteady_host_call,
       "Launch"},
      {"launch.p99", "launch, p99", launches, "launch_ns", series, 0.99, tail},
      {"sync.p25", "launch and sync, p25", sync, "synced_ns", less_witness, 0.25, host_call,
       "Launch and sync, less the kernel"},
      {"sync.p90", "launch and sync, p90", sync, "synced_ns", less_witness, 0.9, tail},
      {"sync.return", "sync's return, p25", of::causality(Clock::gpu), "lag_ns", series, 0.25,
       host_call},
      {"graph.launch.p25", "graph launch, p25", graph, "launch_ns", series, 0.25, graph_launch,
       "Graph launch"},
      {"graph.launch.p90", "graph launch, p90", graph, "launch_ns", series, 0.9, tail},
      {"graph.offset", "offset of event nodes", graph, "reading_ns", less_witness, 0.5,
       device_offset},
      {"offset.host_synced", "offset of host_synced", spin(Method::host_synced), "reading_ns",
       less_witness, 0.5, unsteady_host_call},
      {"offset.events", "offset of events", spin(Method::events), "reading_ns", less_witness, 0.5,
       unsteady_host_call, "Offset of events"},
      {"offset.events_gated", "offset of events_gated", spin(Method::events_gated), "reading_ns",
       less_witness, 0.5, device_offset, "Offset of events_gated"},
      {"offset.cupti_concurrent", "offset of cupti_concurrent", spin(Method::cupti_concurrent),
       "reading_ns", less_witness, 0.5, device_offset, "Offset of cupti_concurrent"},
      {"offset.cupti_serial", "offset of cupti_serial", spin(Method::cupti_serial), "reading_ns",
       less_witness, 0.5, device_offset, "Offset of cupti_serial"},
      {"overhead.traced", "traced launch, median", of::launch_costs(Method::cupti_concurrent),
       "empty_ns", series, 0.5, unsteady_host_call, "Traced launch"},
      {"overhead.disabled", "launch after tracing, p25", of::residue(), "disabled_ns", series, 0.25,
       unsteady_host_call, "Launch after tracing is disabled"},
      {"overhead.attach", "first launch after attach", of::attach(), "first_ns", series, 0.5,
       attach},
      {"overhead.nvtx", "NVTX range", of::ranges(), "cost_ns", series, 0.5, brief_call},
      {"startup.driver", "driver start", of::context(), "driver_ns", count, 0.5, start_up},
      {"startup.context", "context creation", of::context(), "first_call_ns", count, 0.5, start_up},
      {"kernel.scale", "kernel: scale", kernel("scale"), "witness_ns", series, 0.5, kernel_time},
      {"kernel.attention", "kernel: attention", kernel("attention"), "witness_ns", series, 0.5,
       kernel_time},
  };
}

}  // namespace

Samples Cost::samples(const Evidence& evidence) const {
  if (source == Source::count) {
    return evidence.counts(experiment, key);
  }
  return source == Source::series ? evidence.samples(experiment, key)
                                  : evidence.excess(experiment, key);
}

const std::vector<Cost>& costs() {
  static const std::vector<Cost> all = declare();
  return all;
}

}  // namespace gputime::comparing
