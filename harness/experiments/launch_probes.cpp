// The cost table's streams, events, launches and graphs.

#include <future>
#include <latch>
#include <ranges>
#include <system_error>
#include <thread>

#include "harness/experiments/cost_sampler.hpp"
#include "harness/system/cores.hpp"
#include "kernels/cuda/graphs.hpp"

namespace gputime {
namespace {

auto launching_on(cudaStream_t stream) {
  return [stream] { launch_kernel(device::noop, {}, stream); };
}

Graph capture_chain(cudaStream_t stream) {
  return capture_on(stream, [](cudaStream_t capturing) {
    for (int node = 0; node < graph_nodes; ++node) {
      launch_kernel(device::noop, {}, capturing);
    }
  });
}

Probes replaying(CostSampler& sampler, CostId launch, CostId node) {
  Bench& bench = sampler.bench();
  const std::shared_ptr graph = instantiate(capture_chain(make_stream().get()));
  const auto replay = [=, &bench] { CUDA_CHECK(cudaGraphLaunch(graph.get(), bench.stream())); };
  return {sampler.on_gpu(node, replay, 4), sampler.repeating(launch, replay)};
}

/// What a timer reads beyond a kernel that it times.
Probe offset_of(CostSampler& sampler, CostId id, Method method) {
  return {[=, &sampler] {
    Bench& bench = sampler.bench();
    const auto timer = bench.timer(method);
    Nanoseconds offsets{};
    for (int call = 0; call < id.row->calls; ++call) {
      offsets -= bench.sample(*timer, [&] { bench.launch_delay(10us, bench.stream()); }).duration();
    }
    for (const Nanoseconds reading : timer->finish()) {
      offsets += reading;
    }
    sampler.keep(id, std::max(offsets, 0ns));
  }};
}

constexpr int launching_threads = 4;

/// The threads' mean time for `launches` each.
Nanoseconds launch_in_threads(const std::vector<Stream>& streams, int launches) {
  std::latch ready(launching_threads);
  std::vector<std::future<Nanoseconds>> times;
  const auto launch_all = [&](cudaStream_t stream) {
    // A thread's first call binds the context. If it fails, so does the launch.
    warn_of_cuda_error(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
    ready.arrive_and_wait();
    return host_time_each(launches, launching_on(stream)) * launches;
  };
  for (int thread = 0; thread < launching_threads; ++thread) {
    try {
      times.push_back(std::async(std::launch::async, launch_all, streams.at(thread).get()));
    } catch (const std::system_error&) {
      // The threads that did start must not wait for ever.
      ready.count_down(launching_threads - thread);
      throw;
    }
  }
  Nanoseconds total{};
  for (std::future<Nanoseconds>& time : times) {
    total += time.get();
  }
  CUDA_CHECK(cudaDeviceSynchronize());
  return total / launching_threads;
}

}  // namespace

Probes stream_probes(CostSampler& sampler) {
  cudaStream_t stream = sampler.bench().stream();
  const std::shared_ptr event = make_event(cudaEventDisableTiming);
  return {
      sampler.owning("stream.create", "stream.destroy", [] { return make_stream(); }),
      sampler.owning("event.create", "event.destroy", [] { return make_event(); }),
      sampler.repeating("stream.query", [=] { CUDA_CHECK(cudaStreamQuery(stream)); }),
      sampler.repeating("stream.sync", [=] { CUDA_CHECK(cudaStreamSynchronize(stream)); }),
      sampler.repeating("event.record", [=] { CUDA_CHECK(cudaEventRecord(event.get(), stream)); }),
      sampler.repeating("event.query", [=] { CUDA_CHECK(cudaEventQuery(event.get())); }),
      sampler.repeating("stream.wait",
                        [=] { CUDA_CHECK(cudaStreamWaitEvent(stream, event.get())); })};
}

Probes launch_probes(CostSampler& sampler) {
  return {sampler.repeating("launch.burst", launching_on(sampler.bench().stream())),
          offset_of(sampler, "offset.host_synced", Method::host_synced),
          offset_of(sampler, "offset.events", Method::events)};
}

Probes graph_probes(CostSampler& sampler) {
  Probes probes = replaying(sampler, "graph.launch", "graph.node");
  probes.push_back({[&sampler, stream = std::shared_ptr{make_stream()}] {
                      Graph graph;
                      GraphExec executable;
                      sampler.time("graph.capture", [&] { graph = capture_chain(stream.get()); });
                      sampler.time("graph.instantiate", [&] { executable = instantiate(graph); });
                      sampler.time("graph.update", [&] {
                        cudaGraphExecUpdateResultInfo outcome{};
                        CUDA_CHECK(cudaGraphExecUpdate(executable.get(), graph.get(), &outcome));
                      });
                    },
                    2});
  return probes;
}

Probes worn_probes(CostSampler& sampler) {
  Bench& bench = sampler.bench();
  const auto streams = std::make_shared<std::vector<Stream>>(16);
  for (Stream& stream : *streams) {
    stream = make_stream();
    launching_on(stream.get())();
  }
  CUDA_CHECK(cudaDeviceSynchronize());
  const auto in_threads = [&sampler, streams] {
    constexpr CostId id = "launch.threads";
    sampler.keep(id, launch_in_threads(*streams, id.row->calls));
  };
  const auto after_pause = [&] {
    std::this_thread::sleep_for(1ms);
    sampler.time("launch.after_pause", launching_on(bench.stream()));
    bench.sync();
  };
  const auto waking = [&, event = std::shared_ptr{make_event(cudaEventBlockingSync)}] {
    const Nanoseconds time = host_time([&] {
      bench.launch_delay(100us, bench.stream());
      CUDA_CHECK(cudaEventRecord(event.get(), bench.stream()));
      CUDA_CHECK(cudaEventSynchronize(event.get()));
    });
    sampler.keep("sync.wake", std::max(time - bench.witness().take().duration(), 0ns));
  };
  Probes probes = replaying(sampler, "graph.worn.launch", "graph.worn.node");
  // With fewer cores, the threads would only time the scheduler.
  const std::vector<CpuSet> cores = allowed_cores();
  if (std::ranges::distance(cores | std::views::join) >= launching_threads) {
    probes.push_back({in_threads, 3});
  }
  probes.insert(probes.end(), {{after_pause, 3}, {waking, 1}});
  return probes;
}

}  // namespace gputime
