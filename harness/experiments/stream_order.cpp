#include <array>

#include "harness/experiments/procedures.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::experiments {

using namespace std::chrono_literals;

namespace {

int repeats(const Bench& bench) { return bench.by_level(11, 51); }

void clear(device::Beacon& beacon) {
  beacon.started = 0;
  beacon.finished = 0;
}

}  // namespace

void overlap(Bench& bench, const Arguments& arguments, Measurement& result) {
  // Two kernels a stream, queued stream by stream: with one hardware queue, the second stream's
  // first kernel is then stuck behind the first stream's second.
  constexpr unsigned kernels = 4;
  constexpr Nanoseconds duration = 500us;
  const std::array streams{make_stream(), make_stream()};
  const auto timer = bench.timer(arguments.method(), kernels);
  for (int repeat = repeats(bench); repeat > 0; --repeat) {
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
    result.add("busy_ns", busy);
    result.add("span_ns", enclosing(spans).duration());
  }
  result.add("traced_span_ns", timer->finish());
}

void unsynced_start(Bench& bench, const Arguments& /*arguments*/, Measurement& result) {
  constexpr Nanoseconds patience = 20ms;
  const Pinned<device::Beacon> beacon;
  for (int repeat = repeats(bench); repeat > 0; --repeat) {
    clear(*beacon);
    bench.prime();
    const Nanoseconds start = host_now();
    if (injected(Fault::late_start)) {
      launch_kernel(device::delay, {}, bench.stream(), Nanoseconds{3ms}.count(), nullptr);
    }
    launch_kernel(device::beacon, {}, bench.stream(), beacon.get(), 0, nullptr);
    // No CUDA call here: even a query may flush a batch of launches.
    while (beacon->started == 0 && host_now() - start < patience) {
    }
    result.add("latency_ns", host_now() - start);
    bench.sync();
  }
}

void sync(Bench& bench, const Arguments& arguments, Measurement& result) {
  constexpr Nanoseconds duration = 200us;
  const bool by_event = arguments[0] == "event";
  const bool by_stream = arguments[0] == "stream";
  const Pinned<device::Beacon> beacon;
  const Event done = make_event(cudaEventDisableTiming);
  const auto synchronize = [&] {
    if (by_event) {
      return cudaEventSynchronize(done.get());
    }
    return by_stream ? cudaStreamSynchronize(bench.stream()) : cudaDeviceSynchronize();
  };
  const auto run = [&](Nanoseconds kernel_duration, device::Stamp* stamps) {
    clear(*beacon);
    const Nanoseconds synced = host_time([&] {
      launch_kernel(device::beacon, {}, bench.stream(), beacon.get(), kernel_duration.count(),
                    stamps);
      if (by_event) {
        record_event(done, bench.stream());
      }
      timed_sync(synchronize);
    });
    ++result.counts["syncs"];
    if (beacon->finished == 0) {
      result.count_offender("early", "returned after " + std::to_string(synced.count()) + " ns");
      bench.sync();
    }
    return synced;
  };
  result.counts["early"] = 0;
  for (int repeat = bench.sample_count(duration); repeat > 0; --repeat) {
    bench.prime();
    result.add("synced_ns", run(duration, bench.witness().stamps()));
    result.add("witness_ns", bench.witness().take().duration());
  }
  // Enough, in two rounds, to meet a sync that fails once in a hundred.
  for (int repeat = bench.by_level(350, 3500); repeat > 0; --repeat) {
    run(20us, nullptr);
  }
}

void copy_behind(Bench& bench, const Arguments& arguments, Measurement& result) {
  // A 100×3 array of floats.
  using Payload = std::array<float, 300>;
  const DeviceArray<Payload> on_device(1);
  const Pinned<Payload> pinned;
  Payload pageable{};
  Payload* const staging = injected(Fault::pageable_staging) ? &pageable : pinned.get();
  const bool blocking = arguments[0] == "pageable";
  const auto copy = [&] {
    if (blocking) {
      CUDA_CHECK(cudaMemcpy(on_device.data(), &pageable, sizeof(Payload), cudaMemcpyHostToDevice));
    } else {
      CUDA_CHECK(cudaMemcpyAsync(staging, on_device.data(), sizeof(Payload), cudaMemcpyDeviceToHost,
                                 cudaStreamLegacy));
    }
  };
  on_device.fill_bytes(1, cudaStreamLegacy);
  copy();
  for (int repeat = repeats(bench); repeat > 0; --repeat) {
    CUDA_CHECK(cudaDeviceSynchronize());
    bench.launch_delay(1ms, cudaStreamLegacy);
    result.add("call_ns", host_time(copy));
    CUDA_CHECK(cudaDeviceSynchronize());
    result.add("witness_ns", bench.witness().take().duration());
  }
}

void queue_depth(Bench& bench, const Arguments& /*arguments*/, Measurement& result) {
  // The launch that finds the queue full returns only when the gate gives up.
  constexpr int most = 8192;
  constexpr Nanoseconds deadline = 40ms;
  bench.prime();
  int depth = 0;
  {
    const Gate::Hold hold(bench.gate(), bench.stream(), deadline);
    for (; depth < most && !bench.gate().expired(); ++depth) {
      launch_kernel(device::noop, {}, bench.stream());
    }
  }
  bench.sync();
  result.series["depth"].push_back(depth);
}

void other_stream(Bench& bench, const Arguments& /*arguments*/, Measurement& result) {
  const Stream other = make_stream();
  const auto timer = bench.timer(Method::events);
  for (int repeat = repeats(bench); repeat > 0; --repeat) {
    bench.prime();
    timer->time([&] { bench.launch_delay(1ms, other.get()); });
    CUDA_CHECK(cudaStreamSynchronize(other.get()));
    result.add("witness_ns", bench.witness().take().duration());
  }
  result.add("reading_ns", timer->finish());
}

void delayed_launch(Bench& bench, const Arguments& arguments, Measurement& result) {
  const auto timer = bench.timer(arguments.method());
  Nanoseconds delay{};
  const Launch late = [&] {
    delay = host_time([] { busy_wait(500us); });
    bench.launch_delay(10us, bench.stream());
  };
  for (int repeat = repeats(bench); repeat > 0; --repeat) {
    result.add("witness_ns", bench.sample(*timer, late).duration());
    result.add("delay_ns", delay);
  }
  result.add("reading_ns", timer->finish());
}

}  // namespace gputime::experiments
