#include <map>

#include "harness/cupti/tracer.hpp"
#include "harness/experiments/procedures.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::experiment {
namespace {

constexpr int batches = 21;

/// Counts the backward steps between successive stamps, and keeps the first `kept` forward ones.
void note_steps(const ClockReadings& declared, const std::vector<Nanoseconds>& stamps,
                Measurement& result, std::size_t kept = 100) {
  auto& steps = result.series[declared.reading.key];
  result[declared.reads] += std::ssize(stamps);
  for (std::size_t index = 1; index < stamps.size(); ++index) {
    const Nanoseconds step = stamps[index] - stamps[index - 1];
    if (step < 0ns) {
      result.count_offender(declared.backward, "a step of " + std::to_string(step.count()) + " ns");
    } else if (step > 0ns && steps.size() < kept) {
      steps.push_back(step.count());
    }
  }
}

/// Reads a host-side clock in batches, and returns the stamps.
std::vector<Nanoseconds> read_in_batches(const ClockReadings& declared, const auto& read,
                                         Measurement& result) {
  constexpr int batch_size = 100;
  std::vector<Nanoseconds> stamps;
  stamps.reserve(std::size_t{batches} * batch_size);
  for (int batch = 0; batch < batches; ++batch) {
    result.add(declared.read_cost, host_time_each(batch_size, [&] { stamps.push_back(read()); }));
  }
  return stamps;
}

/// Kernel durations in steps of 16 ns and of 2 µs, up to about 40 µs, so that both a fine and a
/// very coarse timer show their resolution.
Nanoseconds sweep(int sample) { return (sample % 20) * 2us + (sample / 20 % 20) * 16ns; }

void read_host(const ClockReadings& declared, Bench& /*bench*/, Measurement& result) {
  std::vector<Nanoseconds> stamps = read_in_batches(declared, host_now, result);
  // A clock that ticks with the scheduler may not have moved yet.
  for (int tries = 0; stamps.back() == stamps.front() && tries < 10'000'000; ++tries) {
    stamps.back() = host_now();
  }
  note_steps(declared, stamps, result);
}

constexpr unsigned gpu_reads = 4096;

/// Returns the cost of one read.
Nanoseconds read_in_kernel(const ClockReadings& declared, Bench& bench,
                           const DeviceArray<std::uint64_t>& readings, Measurement& result) {
  launch_kernel(device::read_clock, {}, bench.stream(), readings.data(), gpu_reads,
                bench.witness().stamps());
  const Nanoseconds cost = bench.witness().take().duration() / gpu_reads;
  const std::vector<std::uint64_t> stamps = readings.download(bench.stream());
  note_steps(declared, std::vector<Nanoseconds>(stamps.begin(), stamps.end()), result);
  return cost;
}

void read_gpu(const ClockReadings& declared, Bench& bench, Measurement& result) {
  const DeviceArray<std::uint64_t> readings(gpu_reads);
  for (int batch = 0; batch < batches; ++batch) {
    result.add(declared.read_cost, read_in_kernel(declared, bench, readings, result));
  }
}

void time_sweep(const ClockReadings& declared, Bench& bench, Method method, Measurement& result) {
  const auto timer = bench.timer(method);
  for (int sample = 0; sample < bench.by_level(400, 4000); ++sample) {
    timer->time(
        [&] { launch_kernel(device::delay, {}, bench.stream(), sweep(sample).count(), nullptr); });
  }
  if (clock_of(method) == Clock::cupti) {
    Measurement steps;
    read_in_kernel(declared, bench, DeviceArray<std::uint64_t>{gpu_reads}, steps);
    result.series[declared.traced_step.key] = steps.series[declared.reading.key];
  }
  for (const Nanoseconds reading : timer->finish()) {
    ++result[declared.reads];
    result.add(declared.reading, reading);
    if (reading < 0ns) {
      result.count_offender(declared.backward,
                            "a reading of " + std::to_string(reading.count()) + " ns");
    }
  }
}

void read_events(const ClockReadings& declared, Bench& bench, Measurement& result) {
  time_sweep(declared, bench, Method::events, result);
  const Event event = make_event();
  for (int batch = 0; batch < batches; ++batch) {
    result.add(declared.read_cost,
               host_time_each(20, [&] { record_event(event, bench.stream()); }));
    bench.sync();
  }
}

void read_cupti(const ClockReadings& declared, Bench& bench, Measurement& result) {
  // Only the records' stamps come from the GPU, so only they tell the resolution.
  time_sweep(declared, bench, Method::cupti_concurrent, result);
  note_steps(declared, read_in_batches(declared, cupti::now, result), result, 0);
}

}  // namespace

void run(const ClockReadings& declared, Bench& bench, Measurement& result) {
  result[declared.backward] = 0;
  const std::map readers{std::pair{Clock::host, &read_host},
                         {Clock::gpu, &read_gpu},
                         {Clock::events, &read_events},
                         {Clock::cupti, &read_cupti}};
  readers.at(declared.clock)(declared, bench, result);
  if (result.series[declared.reading.key].empty()) {
    result.add(declared.reading, 0ns);
  }
}

}  // namespace gputime::experiment
