#include "harness/experiments/nvtx_range.hpp"
#include "harness/experiments/procedures.hpp"
#include "kernels/factories.hpp"

namespace gputime::experiment {
namespace {

int warm_up(Bench& bench, const Workload& workload) {
  const NvtxRange range("warm up");
  return bench.warm_up(workload);
}

/// A quick run has time for only the fewest samples of a long kernel.
bool is_sparing(const Bench& bench, const Kernel& kernel) {
  return bench.level() == Level::quick && kernel.length == Length::over_10ms;
}

void verify(const Bench& bench, const Workload& workload) {
  const NvtxRange range("verify");
  workload.verify(bench.stream());
}

}  // namespace

void run(const KernelTiming& declared, Bench& bench, Measurement& result) {
  const Workload& workload = bench.workload(declared.kernel);
  const bool traced = clock_of(declared.method) == Clock::cupti;
  const auto timer = bench.timer(declared.method, workload.kernel_count);
  int count = warm_up(bench, workload);
  if (is_sparing(bench, declared.kernel)) {
    count = declared.experiment.least_samples;
  }

  const Launch launch = [&] { bench.launch(workload); };
  {
    const NvtxRange range("sample");
    for (int sample = 0; sample < count; ++sample) {
      const Span witness = bench.sample(*timer, launch, workload.stamp_count);
      result.add(declared.witness, witness.duration());
      if (traced || declared.method == Method::host) {
        result.add_number(declared.witness_cycles, witness.cycles);
      }
    }
  }
  result.add(declared.reading, timer->finish());
  verify(bench, workload);
}

void run(const NestedTimers& declared, Bench& bench, Measurement& result) {
  const Workload& workload = bench.workload(declared.kernel);
  const auto traced = bench.timer(Method::cupti_concurrent, workload.kernel_count);
  const auto synced = bench.timer(Method::host_synced);
  const auto events = bench.timer(Method::events);
  // The order must hold in every sample and needs no interval, so a few samples will do.
  const int affordable = warm_up(bench, workload);
  const int few = is_sparing(bench, declared.kernel) ? 1 : affordable / 3;
  const int count =
      declared.finds_rare_faults() ? bench.by_level(1, 10) * NestedTimers::many_samples : few;

  const Launch kernel = [&] { bench.launch(workload); };
  const Launch in_events = [&] { events->time(kernel); };
  const Launch in_host = [&] { synced->time(in_events); };
  for (int sample = 0; sample < count; ++sample) {
    result.add(declared.witness, bench.sample(*traced, in_host, workload.stamp_count).duration());
  }
  result.add(declared.cupti, traced->finish());
  result.add(declared.events, events->finish());
  result.add(declared.synced, synced->finish());
  verify(bench, workload);
}

void run(const ColdRuns& declared, Bench& bench, Measurement& result) {
  const Workload& workload = bench.workload(declared.kernel);
  workload.poison(bench.stream());
  const auto timer = bench.timer(Method::host_synced);
  const Launch launch = [&] { bench.launch(workload); };
  const auto keep = [&](Span witness) {
    result.add(declared.witness, witness.duration());
    result.add_number(declared.witness_cycles, witness.cycles);
  };

  const Span first = bench.sample(*timer, launch, workload.stamp_count);
  keep(first);
  bench.note_run(workload, first.duration());
  for (int warm = first.duration() > 5ms ? 3 : 7; warm > 0; --warm) {
    keep(bench.sample(*timer, launch, workload.stamp_count));
  }
  result.add(declared.synced, timer->finish());
  verify(bench, workload);
}

void run(const ClosureFill& declared, Bench& bench, Measurement& result) {
  const Workload& direct = bench.workload(kernel_named("fill_direct"));
  const Workload& closure = bench.workload(kernel_named("fill_closure"));
  const auto sample = [&](const Workload& workload, const Series& durations,
                          const Count& allocations) {
    const std::int64_t before = host_allocations;
    bench.launch(workload);
    const std::int64_t made = host_allocations - before;
    result[allocations] = made;
    result.add(durations, bench.witness().take(workload.stamp_count).duration());
  };
  bench.run(direct);
  bench.run(closure);
  direct.poison(bench.stream());
  closure.poison(bench.stream());
  // The kernels take turns, so that each finds the same cache and the same clocks.
  for (int pair = bench.by_level(51, 401); pair > 0; --pair) {
    sample(direct, declared.direct, declared.direct_allocations);
    sample(closure, declared.closure, declared.closure_allocations);
  }
  verify(bench, direct);
  verify(bench, closure);
  result[declared.direct_registers] = attributes_of(device::fill_direct).numRegs;
  result[declared.closure_registers] = attributes_of(device::fill_closure).numRegs;
}

}  // namespace gputime::experiment
