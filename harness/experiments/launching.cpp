#include <algorithm>
#include <optional>

#include "core/kernel.hpp"
#include "harness/cupti/tracer.hpp"
#include "harness/experiments/host_speed.hpp"
#include "harness/experiments/procedures.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::experiment {
namespace {

/// Well below the launch queue's depth, so that no launch waits for room.
constexpr int burst_size = 50;

void launch_noop(const Bench& bench) { launch_kernel(device::noop, {}, bench.stream()); }

Nanoseconds cost_in_burst(const Bench& bench) {
  const Nanoseconds each = host_time_each(burst_size, [&] { launch_noop(bench); });
  bench.sync();
  return each;
}

void settle(const Bench& bench) {
  for (int burst = 0; burst < 12; ++burst) {
    cost_in_burst(bench);
  }
}

}  // namespace

void run(const BackToBackLaunches& declared, Bench& bench, Measurement& result) {
  settle(bench);
  constexpr int bursts_per_core = 3;
  std::vector<Nanoseconds> costs(burst_size);
  for (int burst = 0; burst < bench.by_level(60, 600); ++burst) {
    if (burst % bursts_per_core == 0) {
      move_to_core(burst / bursts_per_core);
      cost_in_burst(bench);
    }
    std::ranges::generate(costs, [&] { return host_time([&] { launch_noop(bench); }); });
    bench.sync();
    if (const auto host_work = time_host_work()) {
      result.add(declared.host_work, *host_work);
    }
    result.add(declared.launch, costs);
  }
}

void run(const LaunchCosts& declared, Bench& bench, Measurement& result) {
  std::optional<cupti::Tracer> tracer;
  if (clock_of(declared.tracing) == Clock::cupti) {
    tracer.emplace(cupti::TracerOptions{.serial = declared.tracing == Method::cupti_serial});
  }
  for (int pass = 0; pass < bench.by_level(12, 101); ++pass) {
    move_to_core(pass);
    cost_in_burst(bench);
    for (const Kernel& kernel : canonical_kernels) {
      if (kernel.length < Length::over_10ms) {
        const Workload& workload = bench.workload(kernel);
        // The first launch brings the kernel's part of the driver back into the caches. The spins
        // are all one kernel, so a short one will do for them.
        bench.workload(kernel.is_spin() ? kernel_named("spin_10us") : kernel)
            .launch(bench.stream(), nullptr);
        const Nanoseconds cost = host_time([&] { workload.launch(bench.stream(), nullptr); });
        result.add(declared.of(kernel), cost);
        bench.sync();
      }
    }
  }
}

void run(const CuptiResidue& declared, Bench& bench, Measurement& result) {
  constexpr int bursts_per_core = 6;
  const auto phase = [&](const Series& costs) {
    settle(bench);
    for (int burst = 0; burst < bursts_per_core * bench.by_level(17, 160); ++burst) {
      if (burst % bursts_per_core == 0) {
        move_to_core(burst / bursts_per_core);
      }
      result.add(costs, cost_in_burst(bench));
    }
  };
  phase(declared.before);
  {
    const cupti::Tracer tracer;
    settle(bench);
  }
  phase(declared.disabled);
  cupti::finalize();
  phase(declared.finalized);
}

void run(const RunsAfterAttach& declared, Bench& bench, Measurement& result) {
  const Workload& workload = bench.workload(kernel_named("spin_100us"));
  bench.run(workload);
  const Launch launch = [&] { bench.launch(workload); };
  for (int cycle = bench.by_level(3, 15); cycle > 0; --cycle) {
    cupti::finalize();
    const cupti::Tracer tracer;
    const auto timer = bench.timer(Method::host_synced);
    // Not primed, because the priming launch would pay for the attach.
    std::vector<Nanoseconds> witnesses;
    for (int sample = 0; sample < 5; ++sample) {
      timer->time(launch);
      witnesses.push_back(bench.witness().take().duration());
    }
    const auto synced = timer->finish();
    result.add(declared.first, synced.front() - witnesses.front());
    result.add(declared.later, synced.back() - witnesses.back());
    result.add(declared.first_witness, witnesses.front());
    result.add(declared.later_witness, witnesses.back());
  }
}

}  // namespace gputime::experiment
