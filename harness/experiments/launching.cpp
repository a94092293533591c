#include <sched.h>

#include <algorithm>
#include <array>
#include <optional>
#include <system_error>

#include "core/kernel.hpp"
#include "harness/cupti/tracer.hpp"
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

/// Moves this thread to its `turn`-th allowed core, and then restores its affinity mask. Launches
/// are a quarter slower while a core's SMT sibling is busy, which lasts tens of milliseconds. So
/// costs that will be compared are measured on the same sequence of cores.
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

#ifdef __x86_64__

// In assembly, so that every compiler and build type gives the same work.
// NOLINTBEGIN(misc-const-correctness): it does not see that the assembly writes.

/// Each step needs the one before, so this follows the core's clock alone.
void run_dependent_steps() {
  std::uint64_t value = 1;
  int left = 3000;
  asm volatile("1: imul %0, %0; inc %0; dec %1; jnz 1b" : "+r"(value), "+r"(left) : : "cc");
}

/// This fills the core's ports, so a busy sibling thread slows it by about a half.
void run_independent_steps() {
  std::array<std::uint64_t, 3> sums{};
  std::array<std::uint64_t, 3> terms{};
  std::uint64_t left = 2400;
  asm volatile(
      ".p2align 6; 1: add %3, %0; xor %6, %3; add %4, %1; xor %6, %4; add %5, %2; xor %6, %5;"
      "dec %6; jnz 1b"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(terms[0]), "+r"(terms[1]), "+r"(terms[2]),
        "+r"(left)
      :
      : "cc");
}

/// The driver takes several locks in each launch.
void run_locked_steps() {
  std::uint64_t counter = 0;
  int left = 500;
  asm volatile("1: lock incq %0; dec %1; jnz 1b" : "+m"(counter), "+r"(left) : : "cc");
}
// NOLINTEND(misc-const-correctness)

/// Times a fixed piece of work, which a slower clock or a busy sibling thread slows by about as
/// much as it slows a launch. Records are compared by it, so it must never change. It is
/// written for x86-64, and gives nothing on another processor.
std::optional<Nanoseconds> time_host_work() {
  std::array<Nanoseconds, 3> times{};
  std::ranges::generate(times, [] {
    return host_time([] {
      run_dependent_steps();
      run_independent_steps();
      run_locked_steps();
    });
  });
  std::ranges::sort(times);
  return times[1];
}

#else

std::optional<Nanoseconds> time_host_work() { return std::nullopt; }

#endif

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
  for (int pass = 0; pass < bench.by_level(15, 101); ++pass) {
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
    for (int burst = 0; burst < bursts_per_core * bench.by_level(20, 160); ++burst) {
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
