#include "harness/experiments/cost_sampler.hpp"

#include <optional>

#include "core/ranges.hpp"
#include "harness/cupti/tracer.hpp"
#include "harness/experiments/host_speed.hpp"
#include "harness/experiments/nvtx_range.hpp"
#include "harness/experiments/procedures.hpp"

namespace gputime {

void CostSampler::run(Probes probes, int rounds, const Series& host_work) {
  // A sandbox or a vGPU may refuse a call that its attributes offer. That must cost only its row.
  std::erase_if(probes, [](const Probe& probe) {
    try {
      if (probe.needs_warm_up) {
        probe.take();
      }
      return false;
    } catch (const RefusedCall&) {
      return true;
    }
  });
  is_warm_ = true;
  for (int round = 0; round < rounds; ++round) {
    // The first round on a core finds its caches cold, and the second does not.
    if (round % 2 == 0) {
      move_to_core(round / 2);
    }
    for (const Probe& probe : probes) {
      if (round % probe.every == probe.every - 1) {
        probe.take();
      }
    }
    if (const auto time = time_host_work()) {
      result_->add(host_work, *time);
    }
  }
}

void CostSampler::keep(CostId id, Nanoseconds time) {
  if (is_warm_) {
    result_->add(experiment::series_of(id), time);
  }
}

Probe CostSampler::on_gpu(CostId id, const Launch& queue, int every) {
  const auto events =
      std::make_shared<std::array<Event, 2>>(std::array{make_event(), make_event()});
  return {[=, this] {
            // The GPU is busy while the host queues the work. A gate could not hold a large graph.
            launch_kernel(device::delay, {}, bench_->stream(), 20'000, nullptr);
            record_event(events->front(), bench_->stream());
            queue();
            record_event(events->back(), bench_->stream());
            keep(id, event_time(events->front(), events->back()));
          },
          every};
}

void experiment::run(const CostTable& declared, Bench& bench, Measurement& result) {
  CostSampler sampler(bench, result);
  const auto launch = [&] { launch_kernel(device::noop, {}, bench.stream()); };
  std::optional<cupti::Tracer> tracer;
  if (declared.experiment.stage == Stage::annotated) {
    tracer.emplace(cupti::TracerOptions{.ranges = true});
  }
  Probes probes;
  switch (declared.phase) {
    case CostPhase::fresh:
      for (const auto group : {query_probes, allocation_probes, stream_probes, copy_probes,
                               launch_probes, graph_probes, module_probes}) {
        append(probes, group(sampler));
      }
      result[declared.link_bytes] =
          4 * static_cast<std::int64_t>(bench.transfer_buffers().host_words);
      break;
    case CostPhase::worn:
      probes = worn_probes(sampler);
      break;
    case CostPhase::traced:
      probes = {sampler.repeating("overhead.traced", launch),
                sampler.repeating("overhead.nvtx", [] { const NvtxRange range("cost"); })};
      break;
    case CostPhase::late:
      for (int launches = 0; launches < 5000; ++launches) {
        launch();
      }
      probes = {sampler.repeating("overhead.late", launch)};
      break;
    case CostPhase::disabled:
      launch();
      tracer.reset();
      probes = {sampler.repeating("overhead.disabled", launch)};
      break;
  }
  // A tracing session must stay short, or its early rows would be late ones.
  const int rounds = uses_cupti(declared.experiment.stage) ? 16 : bench.by_level(24, 192);
  sampler.run(std::move(probes), bench.crowded ? 12 : rounds, declared.host_work);
}

}  // namespace gputime
