
#include "harness/experiments/allocations.hpp"
#include "harness/experiments/nvtx_range.hpp"
#include "harness/experiments/procedures.hpp"
#include "harness/methods/clock_reads.hpp"
#include "kernels/factories.hpp"

namespace gputime::experiments {

using namespace std::chrono_literals;

namespace {

int warm_up(Bench& bench, Workload& workload) {
  const Range range("warm up");
  return bench.warm_up(workload);
}

void verify(const Bench& bench, const Workload& workload) {
  const Range range("verify");
  workload.verify(bench.stream());
}

}  // namespace

void timing(Bench& bench, const Arguments& arguments, Measurement& result) {
  Workload& workload = bench.workload(arguments[1]);
  const bool traced = clock_of(arguments.method()) == Clock::cupti;
  const auto timer = bench.timer(arguments.method(), workload.kernel_count());
  const int count = warm_up(bench, workload);

  const Launch launch = [&] { bench.launch(workload); };
  {
    const Range range("sample");
    for (int sample = 0; sample < count; ++sample) {
      const Span witness = bench.sample(*timer, launch, workload.stamp_count());
      result.add("witness_ns", witness.duration());
      if (traced || arguments.method() == Method::host) {
        result.series["witness_cycles"].push_back(witness.cycles);
      }
    }
  }
  result.add("reading_ns", timer->finish());
  verify(bench, workload);
}

void nested(Bench& bench, const Arguments& arguments, Measurement& result) {
  Workload& workload = bench.workload(arguments[0]);
  const auto traced = bench.timer(Method::cupti_concurrent, workload.kernel_count());
  const auto synced = bench.timer(Method::host_synced);
  const auto events = bench.timer(Method::events);
  // An order holds sample by sample and needs no interval, so a few will do. One short kernel gets
  // enough to meet a fault that strikes once in a hundred: 800 miss it 3 times in 10,000.
  const int few = warm_up(bench, workload) / 3;
  const int count = arguments[0] == "spin_10us" ? bench.by_level(400, 4000) : few;

  const Launch kernel = [&] { bench.launch(workload); };
  const Launch in_events = [&] { events->time(kernel); };
  const Launch in_host = [&] { synced->time(in_events); };
  for (int sample = 0; sample < count; ++sample) {
    result.add("witness_ns", bench.sample(*traced, in_host, workload.stamp_count()).duration());
  }
  result.add("cupti_ns", traced->finish());
  result.add("events_ns", events->finish());
  result.add("synced_ns", synced->finish());
  verify(bench, workload);
}

void cold(Bench& bench, const Arguments& arguments, Measurement& result) {
  Workload& workload = bench.workload(arguments[1]);
  workload.poison(bench.stream());
  const auto timer = bench.timer(Method::host_synced);
  const Launch launch = [&] {
    if (injected(Fault::slow_warm_runs)) {
      injection::stall(2ms);
    }
    bench.launch(workload);
  };

  const auto keep = [&](Span witness) {
    result.add("witness_ns", witness.duration());
    result.series["witness_cycles"].push_back(witness.cycles);
  };

  Span first = bench.sample(*timer, launch, workload.stamp_count());
  if (injected(Fault::slow_first_run)) {
    first = stretched(first, 100, 100us);
  }
  keep(first);
  for (int run = first.duration() > 5ms ? 3 : 7; run > 0; --run) {
    keep(bench.sample(*timer, launch, workload.stamp_count()));
  }
  result.add("synced_ns", timer->finish());
  verify(bench, workload);
}

void closure(Bench& bench, const Arguments& /*arguments*/, Measurement& result) {
  const auto sample = [&](const std::string& passing) {
    Workload& workload = bench.workload("fill_" + passing);
    const std::int64_t before = host_allocations;
    bench.launch(workload);
    const std::int64_t allocations = host_allocations - before;
    result.counts[passing + "_allocations"] = allocations;
    const Nanoseconds duration = bench.witness().take(workload.stamp_count()).duration();
    const bool bent = injected(Fault::slow_closure) && passing == "closure";
    result.add(passing + "_ns", bent ? duration * 5 / 4 : duration);
  };
  bench.run(bench.workload("fill_direct"));
  bench.run(bench.workload("fill_closure"));
  // In turns, so that each finds the same cache and the same clocks.
  for (int pair = bench.by_level(51, 401); pair > 0; --pair) {
    sample("direct");
    sample("closure");
  }
  const FillRegisters registers = fill_registers();
  result.counts["direct_registers"] = registers.direct;
  result.counts["closure_registers"] = registers.closure;
}

}  // namespace gputime::experiments
