#include "harness/worker/job.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <system_error>
#include <thread>

#include "harness/cupti/tracer.hpp"
#include "harness/experiments/nvtx_range.hpp"
#include "harness/experiments/procedures.hpp"
#include "harness/machine/inventory.hpp"
#include "harness/methods/clock_reads.hpp"
#include "harness/worker/sentinel.hpp"

namespace gputime {
namespace {

constexpr int only_device = 0;

/// Starts the driver and the context, timing what a program's first calls pay for them.
Measurement open_device() {
  Measurement result;
  int count = 0;
  result.counts["driver_ns"] = host_time([&] { CUDA_CHECK(cudaGetDeviceCount(&count)); }).count();
  std::vector<DeviceArray<char>> arrays;
  // Since CUDA 12 it is cudaSetDevice that creates the context, where a program calls it.
  const auto allocate = [&] {
    CUDA_CHECK(cudaSetDevice(only_device));
    arrays.emplace_back(256);
  };
  if (injected(Fault::early_context)) {
    allocate();
  }
  result.counts["first_call_ns"] = host_time(allocate).count();
  result.counts["second_call_ns"] = host_time(allocate).count();
  return result;
}

/// Pins this thread to its core, beside two threads that never rest.
std::vector<std::jthread> starve_this_thread() {
  cpu_set_t core;
  CPU_ZERO(&core);
  CPU_SET(sched_getcpu(), &core);
  if (sched_setaffinity(0, sizeof core, &core) != 0) {
    throw std::system_error(errno, std::generic_category(), "sched_setaffinity");
  }
  std::vector<std::jthread> rivals(2);
  for (std::jthread& rival : rivals) {
    rival = std::jthread([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
      }
    });
  }
  return rivals;
}

/// Where exceptions become results. A failed experiment keeps none of its samples.
Measurement attempt(const auto& procedure) {
  try {
    Measurement result;
    procedure(result);
    return result;
  } catch (const Unsupported& absent) {
    return {.status = absent.status(), .problem = absent.what()};
  } catch (const std::exception& error) {
    return {.status = Status::error, .problem = error.what()};
  }
}

bool is_cold(const std::string& id) {
  return id.starts_with("cold/") || id == experiment::context().id;
}

bool asks_for(const Job& job, const Experiment& experiment) {
  return std::ranges::count(job.experiments, experiment.id) > 0;
}

}  // namespace

void send(const protocol::Message& message) {
  // The leading line end parts it from anything that a library has printed without one.
  std::cout << '\n' + protocol::encode(message) + '\n' << std::flush;
}

void run_job(const Job& job) {
  // Without its profiler, a tool that was left named here would take the ranges from the checks.
  if (std::getenv("CUDA_INJECTION64_PATH") == nullptr) {
    unsetenv("NVTX_INJECTION64_PATH");
  }
  send(protocol::Step{"starting CUDA"});
  const Measurement context = open_device();
  const auto rivals =
      injected(Fault::starved_cpu) ? starve_this_thread() : std::vector<std::jthread>{};
  Bench bench(job.level, job.seed);
  Sentinel sentinel(bench, uuid_of(only_device));
  // NVTX picks its tool at the first range, and cold runs must not find CUPTI loaded. So a worker
  // that will trace ranges names no phase until its cold runs are over.
  bool nvtx_pending = asks_for(job, experiment::ranges());
  Range::muted = nvtx_pending && std::getenv("NVTX_INJECTION64_PATH") == nullptr;
  sentinel.look();

  for (const std::string& id : job.experiments) {
    send(protocol::Step{id});
    Measurement measurement = attempt([&](Measurement& result) {
      if (nvtx_pending && !is_cold(id)) {
        cupti::receive_nvtx();
        nvtx_pending = Range::muted = false;
      }
      const Range range(id);
      if (id == experiment::context().id) {
        result = context;
      } else if (id == experiment::conditions().id) {
        for (int look = bench.by_level(48, 2000); look > 0; --look) {
          sentinel.look(std::chrono::milliseconds{1});
        }
        result = sentinel.report();
      } else {
        experiments::run(id, bench, result);
      }
    });
    measurement.experiment = id;
    send(measurement);
    // Throws after an error that has poisoned the context.
    CUDA_CHECK(cudaDeviceSynchronize());
    sentinel.look_if_due();
  }
  send(protocol::Step{"finishing"});
  sentinel.look();
  send(sentinel.report());
}

void run_neighbour(const Job& job) {
  CUDA_CHECK(cudaSetDevice(only_device));
  Bench bench(job.level, job.seed);
  send(protocol::Step{"occupying the GPU"});
  occupy_gpu(bench, std::chrono::minutes{10});
}

}  // namespace gputime
