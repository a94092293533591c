#include <sched.h>

#include <optional>
#include <system_error>

#include "harness/cupti/tracer.hpp"
#include "harness/experiments/procedures.hpp"
#include "harness/methods/clock_reads.hpp"
#include "record/kernel.hpp"

namespace gputime::experiments {

using namespace std::chrono_literals;

namespace {

/// Well below the launch queue's depth, so that no launch waits for room.
constexpr int burst_size = 50;

void launch_noop(const Bench& bench) { launch_kernel(device::noop, {}, bench.stream()); }

Nanoseconds cost_in_burst(const Bench& bench) {
  const Nanoseconds total = host_time([&] {
    for (int launch = 0; launch < burst_size; ++launch) {
      launch_noop(bench);
    }
  });
  bench.sync();
  return total / burst_size;
}

/// Moves this thread to the `turn`-th of the cores that it may use, and leaves it free again. A
/// core launches a quarter slower while its sibling thread is busy, for tens of milliseconds at a
/// time, so costs that are to be compared are taken over the same cores in turn.
void move_to_core(int turn) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return;
  }
  int skip = turn % CPU_COUNT(&allowed);
  int core = 0;
  while (!CPU_ISSET(core, &allowed) || skip-- > 0) {
    ++core;
  }
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(core, &only);
  if (sched_setaffinity(0, sizeof only, &only) == 0 &&
      sched_setaffinity(0, sizeof allowed, &allowed) != 0) {
    throw std::system_error(errno, std::generic_category(), "sched_setaffinity");
  }
}

void settle(const Bench& bench) {
  for (int burst = 0; burst < 24; ++burst) {
    cost_in_burst(bench);
  }
}

}  // namespace

void launches(Bench& bench, const Arguments& /*arguments*/, Measurement& result) {
  settle(bench);
  std::vector<Nanoseconds> costs(bench.by_level(3000, 30'000));
  for (std::size_t launch = 0; launch < costs.size(); ++launch) {
    costs[launch] = host_time([&] { launch_noop(bench); });
    if (launch % burst_size == burst_size - 1) {
      bench.sync();
    }
  }
  result.add("launch_ns", costs);
}

void launch_costs(Bench& bench, const Arguments& arguments, Measurement& result) {
  std::optional<cupti::Tracer> tracer;
  if (clock_of(arguments.method()) == Clock::cupti) {
    tracer.emplace(cupti::TraceOptions{.serial = arguments.method() == Method::cupti_serial});
  }
  for (int pass = 0; pass < bench.by_level(15, 101); ++pass) {
    move_to_core(pass);
    cost_in_burst(bench);
    for (const KernelInfo& kernel : canonical_kernels) {
      if (kernel.length < Length::over_10ms) {
        Workload& workload = bench.workload(std::string{kernel.name});
        const auto launch = [&] { workload.launch(bench.stream(), nullptr); };
        // The first brings the kernel's part of the driver back into the caches.
        launch();
        result.add(std::string{kernel.name} + "_ns", host_time(launch));
        bench.sync();
      }
    }
  }
}

void residue(Bench& bench, const Arguments& /*arguments*/, Measurement& result) {
  constexpr int bursts_a_visit = 12;
  const auto phase = [&](const std::string& key) {
    settle(bench);
    for (int burst = 0; burst < bursts_a_visit * bench.by_level(20, 80); ++burst) {
      if (burst % bursts_a_visit == 0) {
        move_to_core(burst / bursts_a_visit);
      }
      result.add(key, cost_in_burst(bench));
    }
  };
  phase("before_ns");
  {
    const cupti::Tracer tracer;
    settle(bench);
  }
  phase("disabled_ns");
  cupti::finalize();
  phase("finalized_ns");
}

void attach(Bench& bench, const Arguments& /*arguments*/, Measurement& result) {
  Workload& workload = bench.workload("spin_100us");
  bench.run(workload);
  const Launch launch = [&] { bench.launch(workload); };
  for (int cycle = bench.by_level(3, 15); cycle > 0; --cycle) {
    cupti::finalize();
    const cupti::Tracer tracer;
    const auto timer = bench.timer(Method::host_synced);
    // Not primed: the primer would pay for the attach.
    std::vector<Nanoseconds> witnesses;
    for (int run = 0; run < 5; ++run) {
      timer->time(launch);
      witnesses.push_back(bench.witness().take().duration());
    }
    const auto synced = timer->finish();
    result.add("first_ns", synced.front() - witnesses.front());
    result.add("later_ns", synced.back() - witnesses.back());
    result.add("first_witness_ns", witnesses.front());
    result.add("later_witness_ns", witnesses.back());
  }
}

}  // namespace gputime::experiments
