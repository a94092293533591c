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

/// Whether the work waits for its stream. If so, the gate's deadline ends the wait.
bool blocks_behind_gate(const WorkRunner& runner, Nanoseconds launch) {
  Bench& bench = runner.bench();
  try {
    bench.gate().require_asynchronous_launches(bench.stream());
  } catch (const Unsupported&) {
    // Every launch blocks on this machine, so the work is not the cause.
    return false;
  }
  runner.prepare();
  {
    const Gate::Hold hold(bench.gate(), bench.stream(), Gate::default_deadline + 2 * launch);
    runner.launch();
  }
  bench.sync();
  return bench.gate().expired();
}

}  // namespace

Measurement watch_calls(const WorkRunner& runner) {
  Bench& bench = runner.bench();
  const auto wait_for_device = [] { CUDA_CHECK(cudaDeviceSynchronize()); };
  runner.prepare();
  bench.prime();
  const Event returned = make_event();
  const Event finished = make_event();
  const Nanoseconds first = host_time([&] {
    runner.launch_first();
    // Loading and compiling are over by now. In this order, a stall of the host cannot lengthen
    // the time between the events.
    record_event(finished, bench.stream());
    record_event(returned, runner.guest().state().side_stream.get());
    wait_for_device();
  });

  // Interference only adds time, so the shortest of a few calls is the best estimate.
  Nanoseconds launch = Nanoseconds::max();
  Nanoseconds beyond_stream = Nanoseconds::max();
  for (int call = 0; call < 3; ++call) {
    runner.prepare();
    bench.prime();
    launch = std::min(launch, host_time([&] { runner.launch(); }));
    bench.sync();
    beyond_stream = std::min(beyond_stream, host_time(wait_for_device));
  }
  const Options& options = runner.guest().options();
  const FirstCalls declared{runner.name()};
  Measurement result{.experiment = declared.experiment.id};
  result[declared.first_tail] = std::max(event_time(returned, finished), 0ns).count();
  result[declared.first] = first.count();
  result[declared.launch] = launch.count();
  result[declared.beyond_stream] = beyond_stream.count();
  result[declared.round_trip] = round_trip_ns(bench);
  result[declared.clock_step] = runner.guest().state().clock_step.count();
  result[declared.blocked] = blocks_behind_gate(runner, launch) ? 1 : 0;
  result[declared.flushed] = options.cache == Cache::flushed ? 1 : 0;
  result[declared.sustained] = options.regime == Regime::sustained ? 1 : 0;
  result[declared.rested_khz] = std::llround(runner.guest().state().rested_khz);
  result[declared.bytes] = std::llround(options.bytes);
  result[declared.operations] = std::llround(options.operations);
  return result;
}

}  // namespace gputime::own
