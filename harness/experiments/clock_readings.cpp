#include <algorithm>

#include "harness/cupti/tracer.hpp"
#include "harness/experiments/procedures.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::experiments {

using namespace std::chrono_literals;

namespace {

constexpr int batches = 21;

/// Counts the steps between successive stamps, and keeps the first that are not zero.
void note_steps(const std::vector<Nanoseconds>& stamps, Measurement& result,
                std::size_t kept = 100) {
  auto& steps = result.series["reading_ns"];
  result.counts["reads"] += std::ssize(stamps);
  for (std::size_t index = 1; index < stamps.size(); ++index) {
    const Nanoseconds step = stamps[index] - stamps[index - 1];
    if (step < 0ns) {
      result.count_offender("backward", "a step of " + std::to_string(step.count()) + " ns");
    } else if (step > 0ns && steps.size() < kept) {
      steps.push_back(step.count());
    }
  }
}

/// Reads a host-side clock in batches, and returns the stamps.
std::vector<Nanoseconds> read_in_batches(const auto& read, Measurement& result) {
  constexpr int batch_size = 100;
  std::vector<Nanoseconds> stamps;
  stamps.reserve(std::size_t{batches} * batch_size);
  for (int batch = 0; batch < batches; ++batch) {
    const Nanoseconds total = host_time([&] {
      for (int index = 0; index < batch_size; ++index) {
        stamps.push_back(read());
      }
    });
    result.add("read_cost_ns", total / batch_size);
  }
  return stamps;
}

/// Durations that lie close together in places and reach 40 µs, so that both a fine and a very
/// coarse timer show their step.
Nanoseconds sweep(int sample) { return (sample % 20) * 2us + (sample / 20 % 20) * 16ns; }

int sweep_length(const Bench& bench) { return bench.by_level(400, 4000); }

void note_reading(Nanoseconds reading, Measurement& result) {
  ++result.counts["reads"];
  result.add("reading_ns", reading);
  if (reading < 0ns) {
    result.count_offender("backward", "a reading of " + std::to_string(reading.count()) + " ns");
  }
}

void read_host(Measurement& result) {
  std::vector<Nanoseconds> stamps = read_in_batches(host_now, result);
  // A clock that ticks with the scheduler may not have moved yet.
  for (int tries = 0; stamps.back() == stamps.front() && tries < 10'000'000; ++tries) {
    stamps.back() = host_now();
  }
  note_steps(stamps, result);
}

void read_gpu(Bench& bench, Measurement& result) {
  constexpr unsigned count = 4096;
  const DeviceArray<std::uint64_t> readings(count);
  for (int batch = 0; batch < batches; ++batch) {
    launch_kernel(device::read_clock, {}, bench.stream(), readings.data(), count,
                  bench.witness().stamps());
    const Nanoseconds cost = bench.witness().take().duration() / count;
    result.add("read_cost_ns", injected(Fault::slow_clock_reads) ? cost + 50us : cost);
    std::vector<Nanoseconds> stamps;
    for (const std::uint64_t reading : readings.download(bench.stream())) {
      stamps.push_back(injection::bend(Clock::gpu, Nanoseconds{reading}));
    }
    note_steps(stamps, result);
  }
}

void time_sweep(Bench& bench, Method method, Measurement& result) {
  const auto timer = bench.timer(method);
  for (int sample = 0; sample < sweep_length(bench); ++sample) {
    timer->time(
        [&] { launch_kernel(device::delay, {}, bench.stream(), sweep(sample).count(), nullptr); });
  }
  for (const Nanoseconds reading : timer->finish()) {
    note_reading(reading, result);
  }
}

void read_events(Bench& bench, Measurement& result) {
  time_sweep(bench, Method::events, result);
  constexpr int batch_size = 20;
  const Event event = make_event();
  for (int batch = 0; batch < batches; ++batch) {
    const Nanoseconds total = host_time([&] {
      for (int index = 0; index < batch_size; ++index) {
        record_event(event, bench.stream());
      }
    });
    result.add("read_cost_ns", total / batch_size);
    bench.sync();
  }
}

void read_cupti(Bench& bench, Measurement& result) {
  // Only the records' stamps come from the GPU, so only they tell the resolution.
  time_sweep(bench, Method::cupti_concurrent, result);
  note_steps(read_in_batches(cupti::now, result), result, 0);
}

}  // namespace

void readings(Bench& bench, const Arguments& arguments, Measurement& result) {
  result.counts["backward"] = 0;
  switch (arguments.clock()) {
    case Clock::host:
      read_host(result);
      break;
    case Clock::gpu:
      read_gpu(bench, result);
      break;
    case Clock::events:
      read_events(bench, result);
      break;
    case Clock::cupti:
      read_cupti(bench, result);
      break;
  }
  if (result.series["reading_ns"].empty()) {
    result.add("reading_ns", 0ns);
  }
}

}  // namespace gputime::experiments
