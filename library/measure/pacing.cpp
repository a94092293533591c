#include "library/measure/pacing.hpp"

#include <algorithm>
#include <utility>

#include "harness/methods/clock_reads.hpp"
#include "library/measure/judging/sm_clock.hpp"

namespace gputime::own {
namespace {

bool is_clearly_below(double khz, double other_khz) {
  return khz < other_khz && clocks_differ(khz, other_khz);
}

}  // namespace

void wait_until_rested(GuestBench& guest) {
  // A power cap lets the clock rise again within about 100 ms.
  constexpr Nanoseconds patience = 300ms;
  const Options& options = guest.options();
  const Microseconds longest_wait = options.hurry ? options.time_limit : 3s;
  double& rested = guest.state().rested_khz;
  const Nanoseconds start = host_now();
  Nanoseconds last_rise = start;
  double highest = guest.sm_khz();
  const Nanoseconds level_before = std::exchange(guest.state().level_for, {});
  if (options.hurry && !is_far_below(highest, rested)) {
    return;
  }
  while (is_clearly_below(highest, rested) && host_now() - last_rise < patience &&
         host_now() - start < longest_wait) {
    if (const double now = guest.sm_khz(1ms); is_clearly_below(highest, now)) {
      highest = now;
      last_rise = host_now();
    }
  }
  // A locked or hot GPU has a level of its own, which later calls need not wait to learn.
  // One hurried call waits too briefly to be sure of that, so their waits add up.
  const Nanoseconds level_for = host_now() - last_rise + (last_rise == start ? level_before : 0ns);
  if (options.hurry && level_for < patience) {
    guest.state().level_for = level_for;
  } else if (clocks_differ(highest, rested)) {
    // Just after a load, a single probe can read above the GPU's highest clock.
    Samples probes(5);
    std::ranges::generate(probes, [&] { return guest.sm_khz(1ms); });
    rested = median(probes);
  }
}

void rest_after_sample(const WorkRunner& runner, Nanoseconds took, double sm_khz) {
  GuestBench& guest = runner.guest();
  const bool has_fallen = is_clearly_below(sm_khz, guest.state().rested_khz);
  guest.clock_has_fallen = guest.clock_has_fallen || has_fallen;
  // A model's step mostly leaves the GPU waiting for the host, and that is rest enough.
  const bool rests_by_itself =
      runner.is_long() && runner.queuing > runner.pace / 2 && !guest.clock_has_fallen;
  // Shorter samples are too brief, all together, for a power cap to act. Longer ones get a duty of
  // a quarter, which keeps the hungriest kernel under it.
  Microseconds rest =
      took > 400us && !rests_by_itself ? std::min<Nanoseconds>(3 * took, 100ms) : 0ns;
  if (guest.options().hurry) {
    rest = std::min<Microseconds>(rest, guest.options().time_limit / fewest_samples - took);
  }
  busy_wait(std::chrono::round<Nanoseconds>(rest));
  if (has_fallen) {
    wait_until_rested(guest);
  }
}

double keep_loaded(const WorkRunner& runner, Nanoseconds duration) {
  // The GPU idles for some 40 µs between two runs of calls, which is under 1% of this.
  constexpr Nanoseconds run_length = 5ms;
  const Nanoseconds start = host_now();
  Samples clocks;
  for (int calls = 1; clocks.empty() || host_now() - start < duration;) {
    const Nanoseconds took = host_time([&] {
      for (int call = 0; call < calls; ++call) {
        runner.launch_untimed();
      }
      CUDA_CHECK(cudaDeviceSynchronize());
    });
    clocks.push_back(runner.guest().sm_khz());
    calls *= took < run_length ? 4 : 1;
  }
  return summarise(clocks).mean;
}

bool settle(const WorkRunner& runner) {
  constexpr Nanoseconds longest_load = 10s;
  constexpr auto slice =
      std::chrono::round<Nanoseconds>(std::chrono::duration<double>{load_slice_s});
  const Nanoseconds start = host_now();
  Samples slices;
  while (!has_settled(slices, runner.guest().state().rested_khz)) {
    if (host_now() - start > longest_load) {
      return false;
    }
    slices.push_back(keep_loaded(runner, slice));
  }
  return true;
}

}  // namespace gputime::own
