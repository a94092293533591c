#include <span>
#include <tuple>

#include "harness/experiments/procedures.hpp"
#include "harness/experiments/relay_race.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::experiment {

void run(const QueuedWork& declared, Bench& bench, Measurement& result) {
  RelayRace race(declared.call, bench);
  const Event start = make_event();
  const Event end = make_event();
  const auto between_events = [&](const Launch& queue_work) {
    record_event(start, race.stream());
    queue_work();
    CUDA_CHECK(cudaEventRecordWithFlags(end.get(), race.stream(), cudaEventRecordDefault));
  };
  result[declared.disordered] = 0;
  for (int repeat = 0; repeat <= bench.repeats(); ++repeat) {
    const RelayRace::Lap lap = race.run(between_events);
    ++result[declared.runs];
    if (lap.disorder) {
      result.count_offender(declared.disordered, *lap.disorder);
    }
    // The first lap is a warm-up.
    if (repeat > 0) {
      result.add(declared.queuing, lap.queuing);
      result.add(declared.gap, lap.gap);
      result.add(declared.reading, event_time(start, end));
    }
  }
}

void run(const DependentLaunch& declared, Bench& bench, Measurement& result) {
  require_hopper("programmatic dependent launches");
  constexpr Nanoseconds first_duration = 200us;
  constexpr Nanoseconds second_duration = 10us;
  constexpr unsigned stamp_count = 3;
  const std::span stamps{bench.witness().stamps(), stamp_count};
  const Launch first = [&] {
    launch_kernel(device::primary, {}, bench.stream(), first_duration.count(), stamps.data());
  };
  const Launch second = [&] {
    launch_dependent(device::dependent, bench.stream(), second_duration.count(), &stamps[1],
                     &stamps[2]);
  };
  const Launch both = [&] {
    first();
    second();
  };
  const bool times_both = declared.timed == DependentPart::pair;
  const auto timer = bench.timer(declared.method, times_both ? 2 : 1);
  both();
  for (int repeat = bench.repeats(); repeat > 0; --repeat) {
    bench.prime();
    if (!times_both) {
      first();
    }
    timer->time(times_both ? both : second);
    const auto spans = bench.witness().take_each(stamp_count);
    const auto [primary, dependent, after_wait] = std::tie(spans[0], spans[1], spans[2]);
    result.add(declared.witness, dependent.end - (times_both ? primary : dependent).start);
    result.add(declared.first, primary.duration());
    result.add(declared.overlap, primary.end - dependent.start);
    result.add(declared.handover, after_wait.start - primary.end);
    result.add(declared.own, after_wait.duration());
  }
  result.add(declared.reading, timer->finish());
}

}  // namespace gputime::experiment
