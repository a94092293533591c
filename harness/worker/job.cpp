#include "harness/worker/job.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "core/experiments.hpp"
#include "harness/cupti/tracer.hpp"
#include "harness/experiments/event_marks.hpp"
#include "harness/experiments/experiment_registry.hpp"
#include "harness/experiments/nvtx_range.hpp"
#include "harness/experiments/sentinel.hpp"
#include "harness/machine/inventory.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime {
namespace {

constexpr int only_device = 0;

/// Starts the driver and the context, timing what a program's first calls pay for them.
Measurement open_device() {
  const experiment::ContextCreation declared;
  Measurement result;
  int count = 0;
  result[declared.driver] = host_time([&] { CUDA_CHECK(cudaGetDeviceCount(&count)); }).count();
  std::vector<DeviceArray<char>> arrays;
  // Since CUDA 12, cudaSetDevice creates the context, so it is inside the timed region.
  const auto allocate = [&] {
    CUDA_CHECK(cudaSetDevice(only_device));
    arrays.emplace_back(256);
  };
  result[declared.first_call] = host_time(allocate).count();
  result[declared.second_call] = host_time(allocate).count();
  return result;
}

bool needs_nvtx(const Job& job, const Procedures& procedures) {
  return std::ranges::any_of(job.experiments, [&](const std::string& id) {
    return procedures.contains(id) && procedures.at(id).stage == Stage::annotated;
  });
}

Procedures all_procedures(const Measurement& context, Sentinel& sentinel,
                          std::optional<EventMarks>& marks) {
  Procedures all = bench_procedures();
  const Experiment creation = experiment::ContextCreation{};
  all[creation.id] = {creation.stage, [&](Bench&, Measurement& result) { result = context; }};
  const Experiment conditions = experiment::Conditions{};
  all[conditions.id] = {conditions.stage, [&](Bench& bench, Measurement& result) {
                          for (int look = bench.by_level(48, 2000); look > 0; --look) {
                            sentinel.look(std::chrono::microseconds{bench.by_level(500, 1000)});
                          }
                          result = sentinel.report();
                        }};
  const Experiment intervals = experiment::LongIntervals{};
  all[intervals.id] = {intervals.stage,
                       [&](Bench&, Measurement& result) { marks.value().finish(result); }};
  return all;
}

}  // namespace

void run_job(const Job& job) {
  // If only the NVTX variable of some profiler is inherited, that tool would get our ranges and
  // CUPTI would not.
  if (std::getenv("CUDA_INJECTION64_PATH") == nullptr) {
    unsetenv("NVTX_INJECTION64_PATH");
  }
  protocol::send(protocol::Step{"starting CUDA"});
  const Measurement context = open_device();
  const char* const bytes = std::getenv(protocol::workload_bytes_variable);
  Bench bench(job.level, job.seed, bytes == nullptr ? 0 : std::stoul(bytes));
  Sentinel sentinel(bench, uuid_of(only_device));
  std::optional<EventMarks> marks;
  if (std::ranges::count(job.experiments, experiment::LongIntervals{}.experiment.id) > 0) {
    marks.emplace(bench);
  }
  const Procedures procedures = all_procedures(context, sentinel, marks);
  // NVTX picks its tool at the first range, and cold runs must not find CUPTI loaded. So a worker
  // that will trace ranges opens no range until its cold runs are over.
  bool nvtx_pending = needs_nvtx(job, procedures);
  NvtxRange::muted = nvtx_pending && std::getenv("NVTX_INJECTION64_PATH") == nullptr;
  sentinel.look();
  if (bench.crowded()) {
    // Long enough to tell a neighbour from one interruption. The supervisor may end the run here.
    for (int look = 0; look < 100; ++look) {
      sentinel.look();
    }
    protocol::send(sentinel.report());
  }

  for (const std::string& id : job.experiments) {
    protocol::send(protocol::Step{id});
    protocol::send(attempt(id, [&](Measurement& result) {
      const auto procedure = procedures.find(id);
      if (procedure == procedures.end()) {
        throw std::invalid_argument("this worker does not know the experiment");
      }
      if (nvtx_pending && procedure->second.stage != Stage::cold) {
        cupti::receive_nvtx();
        nvtx_pending = NvtxRange::muted = false;
      }
      const NvtxRange range(id);
      procedure->second.run(bench, result);
    }));
    // Throws after an error that has made the context unusable.
    CUDA_CHECK(cudaDeviceSynchronize());
    sentinel.look_if_due();
    if (marks) {
      marks->mark_if_due();
    }
  }
  protocol::send(protocol::Step{"finishing"});
  sentinel.look();
  protocol::send(sentinel.report());
}

}  // namespace gputime
