// The only gputime program that loads CUDA. The gputime command starts it, and its arguments and
// output may change.
//
//   gputime-worker probe
//   gputime-worker measure LEVEL SEED EXPERIMENT...

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <span>

#include "core/environment.hpp"
#include "core/experiments.hpp"
#include "harness/cupti/tracer.hpp"
#include "harness/experiments/event_marks.hpp"
#include "harness/experiments/experiment_registry.hpp"
#include "harness/experiments/nvtx_range.hpp"
#include "harness/experiments/sentinel.hpp"
#include "harness/machine/inventory.hpp"
#include "harness/machine/nvml.hpp"
#include "harness/methods/clock_reads.hpp"
#include "harness/programs/campaign.hpp"
#include "harness/supervisor/protocol.hpp"

namespace gputime {
namespace {

/// The supervisor makes no other GPU visible.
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
  const auto number = [](const char* variable) { return std::stoul(variable_or(variable, "0")); };
  const auto campaign = std::make_shared<programs::Campaign>(
      programs::Campaign{.seed = number(protocol::program_seed_variable),
                         .soak = std::chrono::milliseconds{number(protocol::soak_variable)},
                         .shrinks = number(protocol::shrink_variable) != 0});
  for (const programs::SessionInfo& session : programs::sessions) {
    const experiment::GeneratedPrograms declared{session.value};
    all[declared.experiment.id] = {declared.experiment.stage,
                                   [=, &sentinel](Bench& bench, Measurement& result) {
                                     campaign->run(declared, bench.level(), result, [&] {
                                       protocol::send(protocol::Step{declared.experiment.id});
                                       sentinel.look_if_due();
                                     });
                                   }};
  }
  return all;
}

/// Runs the experiments in order and sends each one's measurement. Throws if the device becomes
/// unusable, so that the supervisor gives the rest to a new worker.
void run_job(Level level, std::uint32_t seed, std::span<const std::string> experiments) {
  // If only the NVTX variable of some profiler is inherited, that tool would get our ranges and
  // CUPTI would not.
  if (std::getenv("CUDA_INJECTION64_PATH") == nullptr) {
    unsetenv("NVTX_INJECTION64_PATH");
  }
  protocol::send(protocol::Step{"starting CUDA"});
  const Measurement context = open_device();
  const char* const bytes = std::getenv(protocol::workload_bytes_variable);
  Bench bench(level, seed, bytes == nullptr ? 0 : std::stoul(bytes));
  Sentinel sentinel(bench, uuid_of(only_device));
  std::optional<EventMarks> marks;
  if (std::ranges::count(experiments, experiment::LongIntervals{}.experiment.id) > 0) {
    marks.emplace(bench);
  }
  const Procedures procedures = all_procedures(context, sentinel, marks);
  // NVTX picks its tool at the first range, and cold runs must not find CUPTI loaded. So a worker
  // that will trace ranges opens no range until its cold runs are over.
  bool nvtx_pending = std::ranges::any_of(experiments, [&](const std::string& id) {
    return procedures.contains(id) && procedures.at(id).stage == Stage::annotated;
  });
  NvtxRange::muted = nvtx_pending && std::getenv("NVTX_INJECTION64_PATH") == nullptr;
  sentinel.look();
  if (bench.crowded) {
    // Long enough to tell a neighbour from one interruption. The supervisor may end the run here.
    for (int look = 0; look < 100; ++look) {
      sentinel.look();
    }
    protocol::send(sentinel.report());
  }

  for (const std::string& id : experiments) {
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

void run_worker(const std::vector<std::string>& words) {
  if (words == std::vector<std::string>{"probe"}) {
    // Opened first, so that NVML starts only once.
    const Nvml nvml;
    Inventory inventory = take_inventory();
    inventory.nvml_gpus = nvml.count_gpus();
    protocol::send(inventory);
    return;
  }
  const auto level = words.size() >= 3 && words[0] == "measure"
                         ? value_named(enumerators<Level>, words[1])
                         : std::nullopt;
  if (!level) {
    throw std::invalid_argument("this program is only for the gputime command of the same build");
  }
  run_job(*level, static_cast<std::uint32_t>(std::stoul(words[2])), std::span{words}.subspan(3));
}

}  // namespace
}  // namespace gputime

int main(int argc, char** argv) {
  try {
    gputime::run_worker({argv + 1, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
