#include "library/measure/observation.hpp"

#include <algorithm>
#include <cmath>

#include "core/statistics.hpp"
#include "harness/methods/clock_reads.hpp"
#include "library/measure/own_kernel.hpp"

namespace gputime::own {
namespace {

std::int64_t round_trip_ns(const Bench& bench) {
  Samples trips(fewest_samples);
  std::ranges::generate(
      trips, [&] { return static_cast<double>(host_time([&] { bench.prime(); }).count()); });
  return std::llround(median(trips));
}

/// The last moment at which the event was still pending, so a stall of the host cannot lengthen it.
/// An event on a second stream would do too, but leaves every graph of the process slower.
Nanoseconds time_until(const Event& event) {
  const Nanoseconds start = host_now();
  Nanoseconds pending{};
  for (Nanoseconds asked{};; asked = host_now() - start) {
    if (const cudaError_t state = cudaEventQuery(event.get()); state != cudaErrorNotReady) {
      check_cuda(state, "cudaEventQuery");
      return pending;
    }
    pending = asked;
  }
}

struct GatedCall {
  /// Whether the work waits for its stream. If so, the gate's deadline has ended the wait.
  bool blocked = false;
  /// Zero if it is not known.
  double work_khz = 0;
};

/// Power can lower the SM clock for just as long as a kernel runs, so that no probe after it shows
/// that. Only the cycles between a probe before it and one after it do.
double khz_between(const device::CycleCount& before, const device::CycleCount& after) {
  // Each SM has a counter of its own.
  return before.sm == after.sm && after.start.ns > before.end.ns
             ? 1e6 * static_cast<double>(after.start.cycle - before.end.cycle) /
                   static_cast<double>(after.start.ns - before.end.ns)
             : 0;
}

GatedCall call_behind_gate(const WorkRunner& runner, Nanoseconds launch) {
  Bench& bench = runner.bench();
  try {
    bench.gate().require_asynchronous_launches(bench.stream());
  } catch (const Unsupported&) {
    // Every launch blocks on this machine, so the work is not the cause.
    return {};
  }
  // If a stall of the host ends the shorter wait, the work is only timed by another method.
  const Nanoseconds deadline =
      launch * 5 / 4 + (runner.guest().options().hurry ? 3ms : Gate::default_deadline);
  auto& [before, after] = *runner.guest().state().cycle_counts;
  runner.prepare();
  {
    const Gate::Hold hold(bench.gate(), bench.stream(), deadline);
    launch_kernel(device::count_cycles, {}, bench.stream(), std::uint64_t{0}, &before);
    runner.launch();
    launch_kernel(device::count_cycles, {}, bench.stream(), std::uint64_t{0}, &after);
  }
  bench.sync();
  return {bench.gate().expired(), khz_between(before, after)};
}

}  // namespace

Measurement watch_calls(WorkRunner& runner) {
  Bench& bench = runner.bench();
  const auto wait_for_device = [] { CUDA_CHECK(cudaDeviceSynchronize()); };
  runner.prepare();
  bench.prime();
  const Event finished = make_event(cudaEventDisableTiming);
  Nanoseconds waited{};
  Nanoseconds tail{};
  const Nanoseconds first = host_time([&] {
    waited = runner.launch_first();
    // Loading and compiling are over by now.
    record_event(finished, bench.stream());
    tail = time_until(finished);
    wait_for_device();
  });

  // Interference only adds time, so the shortest of a few calls is the best estimate.
  Nanoseconds launch = Nanoseconds::max();
  Nanoseconds beyond_stream = Nanoseconds::max();
  Nanoseconds synced = Nanoseconds::max();
  const Options& options = runner.guest().options();
  for (int call = 0; call < 3 && !(options.hurry && runner.is_long()); ++call) {
    runner.prepare();
    bench.prime();
    synced = std::min(synced, host_time([&] {
                        launch = std::min(launch, host_time([&] { runner.launch(); }));
                        bench.sync();
                        beyond_stream = std::min(beyond_stream, host_time(wait_for_device));
                      }));
    // A loop hides the latency of a launch and of a sync.
    runner.pace = std::max(launch, synced - launch - 10us);
  }
  runner.queuing = launch;
  const GatedCall gated = runner.skips_the_gate() ? GatedCall{} : call_behind_gate(runner, launch);
  const FirstCalls declared{runner.name()};
  Measurement result{.experiment = declared.experiment.id};
  result[declared.first_tail] = tail.count();
  result[declared.first] = (first - waited).count();
  result[declared.launch] = launch.count();
  result[declared.beyond_stream] = beyond_stream.count();
  result[declared.round_trip] = round_trip_ns(bench);
  result[declared.clock_step] = runner.guest().state().clock_step.count();
  result[declared.blocked] = gated.blocked ? 1 : 0;
  result[declared.work_khz] = std::llround(gated.work_khz);
  result[declared.hurried] = options.hurry ? 1 : 0;
  result[declared.flushed] = options.cache == Cache::flushed ? 1 : 0;
  result[declared.sustained] = options.regime == Regime::sustained ? 1 : 0;
  result[declared.rested_khz] = std::llround(runner.guest().state().rested_khz);
  result[declared.bytes] = std::llround(options.bytes);
  result[declared.operations] = std::llround(options.operations);
  return result;
}

}  // namespace gputime::own
