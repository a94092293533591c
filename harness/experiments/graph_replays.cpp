#include <memory>

#include "core/cupti_defects.hpp"
#include "harness/cupti/completeness.hpp"
#include "harness/cupti/loader.hpp"
#include "harness/cupti/tracer.hpp"
#include "harness/experiments/launch_counter.hpp"
#include "harness/experiments/procedures.hpp"
#include "harness/methods/clock_reads.hpp"
#include "kernels/cuda/graphs.hpp"

namespace gputime::experiment {
namespace {

constexpr unsigned loop_passes = 10;
constexpr unsigned chain_length = 3;

GraphExec make_chain(const LaunchCounter& counter) {
  return capture([&](cudaStream_t stream) {
    for (unsigned link = 0; link < chain_length; ++link) {
      counter.launch(1, stream);
    }
  });
}

/// A while node that runs one kernel `loop_passes` times.
GraphExec make_loop([[maybe_unused]] Nanoseconds pass_duration,
                    [[maybe_unused]] const LaunchCounter& counter,
                    [[maybe_unused]] device::Stamp* stamps) {
#ifdef GPUTIME_HAS_WHILE_NODES
  int driver_version = 0;
  CUDA_CHECK(cudaDriverGetVersion(&driver_version));
  if (driver_version >= 12040) {
    cudaGraph_t created = nullptr;
    CUDA_CHECK(cudaGraphCreate(&created, 0));
    const Graph graph{created};
    cudaGraphConditionalHandle condition{};
    CUDA_CHECK(
        cudaGraphConditionalHandleCreate(&condition, created, 1, cudaGraphCondAssignDefault));

    cudaGraphNodeParams loop{.type = cudaGraphNodeTypeConditional};
    loop.conditional = {.handle = condition, .type = cudaGraphCondTypeWhile, .size = 1};
    cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
    CUDA_CHECK(cudaGraphAddNode(&node, created, nullptr, nullptr, 0, &loop));
#else
    CUDA_CHECK(cudaGraphAddNode(&node, created, nullptr, 0, &loop));
#endif
    const Stream stream = make_stream();
    cudaGraph_t body = *loop.conditional.phGraph_out;
    CUDA_CHECK(cudaStreamBeginCaptureToGraph(stream.get(), body, nullptr, nullptr, 0,
                                             cudaStreamCaptureModeRelaxed));
    launch_kernel(device::loop_body, {}, stream.get(), condition, loop_passes,
                  pass_duration.count(), counter.address(), stamps);
    CUDA_CHECK(cudaStreamEndCapture(stream.get(), &body));
    return instantiate(graph);
  }
#endif
  throw Excused("while nodes need CUDA 12.4 in both the toolkit and the driver");
}

/// The events are nodes of the graph.
void time_replays(const GraphEvents& declared, Bench& bench, Measurement& result) {
  const Event before_launch = make_event();
  const Event start = make_event();
  const Event end = make_event();
  const GraphExec graph = capture([&](cudaStream_t stream) {
    CUDA_CHECK(cudaEventRecordWithFlags(start.get(), stream, cudaEventRecordExternal));
    bench.launch_delay(50us, stream);
    CUDA_CHECK(cudaEventRecordWithFlags(end.get(), stream, cudaEventRecordExternal));
  });
  launch_graph(graph, bench.stream());
  for (int replay = bench.sample_count(50us); replay > 0; --replay) {
    record_event(before_launch, bench.stream());
    bench.prime();
    result.add(declared.launch, host_time([&] { launch_graph(graph, bench.stream()); }));
    result.add(declared.witness, bench.witness().take().duration());
    result.add(declared.reading, event_time(start, end));
    // Stale stamps from an earlier replay would give a plausible reading, but not a plausible
    // time since the launch.
    result.add(declared.since_launch, event_time(before_launch, end));
  }
}

/// A while node may not contain event nodes, so the events are recorded around the launch.
void time_loop(const GraphEvents& declared, Bench& bench, Measurement& result) {
  const LaunchCounter counter(bench.stream());
  const GraphExec graph = make_loop(20us, counter, bench.witness().stamps());
  const auto timer = bench.timer(Method::events);
  Nanoseconds launch_time{};
  const Launch launch = [&] {
    launch_time = host_time([&] { launch_graph(graph, bench.stream()); });
  };
  launch();
  for (int replay = bench.sample_count(loop_passes * 20us); replay > 0; --replay) {
    result.add(declared.witness, bench.sample(*timer, launch, loop_passes).duration());
    result.add(declared.launch, launch_time);
  }
  result.add(declared.reading, timer->finish());
}

}  // namespace

void run(const GraphEvents& declared, Bench& bench, Measurement& result) {
  if (declared.graph == TimedGraph::replay) {
    time_replays(declared, bench, result);
  } else {
    time_loop(declared, bench, result);
  }
}

void run(const GraphCompleteness& declared, Bench& bench, Measurement& result) {
  const TracedGraph variant = declared.graph;
  const bool loops = has_while_node(variant);
  const std::size_t records_each = loops ? loop_passes : chain_length;
  const std::size_t replays = bench.by_level(1200, 12'000) / records_each;
  if (declared.experiment.stage == Stage::reattach &&
      cupti_defect::can_crash_on_finalize_with_graphs(cupti::version())) {
    throw Excused("before CUDA 12.6, cuptiFinalize can crash a process that has graphs");
  }

  const LaunchCounter counter(bench.stream());
  std::unique_ptr<cupti::Tracer> tracer;
  if (variant == TracedGraph::late_attach) {
    cupti::finalize();
  } else {
    tracer = std::make_unique<cupti::Tracer>(
        cupti::TracerOptions{.serial = variant == TracedGraph::serial});
  }
  const GraphExec graph = loops ? make_loop(2us, counter, nullptr) : make_chain(counter);
  const auto replay_all = [&] {
    for (std::size_t replay = 0; replay < replays; ++replay) {
      const cupti::Tag tag(replay);
      launch_graph(graph, bench.stream());
    }
  };
  if (variant == TracedGraph::reattach) {
    replay_all();
    cupti::count_untagged_records(tracer->stop(), replays, records_each, declared.counts, result);
    tracer.reset();
    cupti::finalize();
  }
  if (!tracer) {
    tracer = std::make_unique<cupti::Tracer>();
  }
  replay_all();
  if (loops || variant == TracedGraph::reattach) {
    cupti::count_untagged_records(tracer->stop(), replays, records_each, declared.counts, result);
  } else {
    cupti::count_records(tracer->stop(), {.launches = replays, .records_each = records_each},
                         declared.counts, result);
  }
  result[declared.counts.executed] = counter.read();
}

}  // namespace gputime::experiment
