#include <algorithm>
#include <array>

#include "harness/experiments/procedures.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::experiment {

void run(const StreamOverlap& declared, Bench& bench, Measurement& result) {
  // Two kernels per stream, queued stream by stream: with one hardware queue, the second stream's
  // first kernel is then stuck behind the first stream's second.
  constexpr unsigned kernels = 4;
  constexpr Nanoseconds duration = 300us;
  const std::array streams{make_stream(), make_stream()};
  const auto timer = bench.timer(declared.tracing, kernels);
  for (int repeat = bench.repeats(); repeat > 0; --repeat) {
    bench.prime();
    timer->time([&] {
      for (unsigned kernel = 0; kernel < kernels; ++kernel) {
        launch_kernel(device::delay, {}, streams.at(kernel / 2).get(), duration.count(),
                      bench.witness().stamps() + kernel);
      }
    });
    CUDA_CHECK(cudaDeviceSynchronize());
    const auto spans = bench.witness().take_each(kernels);
    Nanoseconds busy{};
    for (const Span& span : spans) {
      busy += span.duration();
    }
    result.add(declared.busy, busy);
    result.add(declared.span, enclosing(spans).duration());
  }
  result.add(declared.traced_span, timer->finish());
}

void run(const UnsyncedStart& declared, Bench& bench, Measurement& result) {
  constexpr Nanoseconds patience = 20ms;
  const Pinned<device::Beacon> beacon;
  for (int repeat = bench.repeats(); repeat > 0; --repeat) {
    beacon->started = 0;
    bench.prime();
    const Nanoseconds start = host_now();
    launch_kernel(device::beacon, {}, bench.stream(), beacon.get(), 0, nullptr);
    // No CUDA call here: even a query may flush a batch of launches.
    while (beacon->started == 0 && host_now() - start < patience) {
    }
    result.add(declared.latency, host_now() - start);
    bench.sync();
  }
}

void run(const CopyBehindKernel& declared, Bench& bench, Measurement& result) {
  // A 100×3 array of floats.
  using Payload = std::array<float, 300>;
  const DeviceArray<Payload> on_device(1);
  const Pinned<Payload> pinned;
  Payload pageable{};
  const bool blocking = declared.memory == HostMemory::pageable;
  const auto copy = [&] {
    if (blocking) {
      CUDA_CHECK(cudaMemcpy(on_device.data(), &pageable, sizeof(Payload), cudaMemcpyHostToDevice));
    } else {
      CUDA_CHECK(cudaMemcpyAsync(pinned.get(), on_device.data(), sizeof(Payload),
                                 cudaMemcpyDeviceToHost, cudaStreamLegacy));
    }
  };
  on_device.fill_bytes(1, cudaStreamLegacy);
  copy();
  for (int repeat = bench.repeats(); repeat > 0; --repeat) {
    CUDA_CHECK(cudaDeviceSynchronize());
    bench.launch_delay(1ms, cudaStreamLegacy);
    result.add(declared.call, host_time(copy));
    CUDA_CHECK(cudaDeviceSynchronize());
    result.add(declared.witness, bench.witness().take().duration());
  }
}

void run(const QueueDepth& declared, Bench& bench, Measurement& result) {
  // The launch that finds the queue full returns only at the gate's deadline.
  constexpr int most = 8192;
  bench.gate().require_asynchronous_launches(bench.stream());
  bench.prime();
  // Time for several times the usual depth, however fast this host launches.
  const Nanoseconds launch =
      host_time_each(100, [&] { launch_kernel(device::noop, {}, bench.stream()); });
  const auto deadline = std::clamp<Nanoseconds>(4000 * launch, 15ms, 200ms);
  bench.sync();
  int depth = 0;
  {
    const Gate::Hold hold(bench.gate(), bench.stream(), deadline);
    for (; depth < most && !bench.gate().expired(); ++depth) {
      launch_kernel(device::noop, {}, bench.stream());
    }
  }
  bench.sync();
  result.add_number(declared.depth, depth);
}

void run(const OtherStream& declared, Bench& bench, Measurement& result) {
  const Stream other = make_stream();
  const auto timer = bench.timer(Method::events);
  for (int repeat = bench.repeats(); repeat > 0; --repeat) {
    bench.prime();
    timer->time([&] { bench.launch_delay(1ms, other.get()); });
    CUDA_CHECK(cudaStreamSynchronize(other.get()));
    result.add(declared.witness, bench.witness().take().duration());
  }
  result.add(declared.reading, timer->finish());
}

void run(const DelayedLaunch& declared, Bench& bench, Measurement& result) {
  const auto timer = bench.timer(declared.events);
  Nanoseconds delay{};
  const Launch late = [&] {
    delay = host_time([] { busy_wait(500us); });
    bench.launch_delay(10us, bench.stream());
  };
  for (int repeat = bench.repeats(); repeat > 0; --repeat) {
    result.add(declared.witness, bench.sample(*timer, late).duration());
    result.add(declared.delay, delay);
  }
  result.add(declared.reading, timer->finish());
}

}  // namespace gputime::experiment
