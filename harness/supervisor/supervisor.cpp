#include "harness/supervisor/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/environment.hpp"
#include "core/errors.hpp"
#include "core/kernel.hpp"
#include "core/programs/storing.hpp"
#include "core/units.hpp"
#include "harness/faults/interface.hpp"
#include "harness/machine/host.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/scratch_folder.hpp"

namespace gputime {
namespace {

using std::chrono::steady_clock;

/// Limits the time that is spent on restarts if the driver crashes every worker.
constexpr int most_restarts = 8;

struct Stoppage {
  WorkerStop stop = WorkerStop::crash;
  std::string problem;

  /// What the record says of an experiment that the worker did not finish.
  [[nodiscard]] Measurement of(const std::string& experiment) const {
    return {.experiment = experiment,
            .status = Status::error,
            .problem = problem,
            .stop = std::string{name(stop)}};
  }
};

/// The variables that make a worker load the fault library.
Variables preloading(const std::string& fault) {
  const auto before = [](const std::string& ours, const char* list) {
    const std::string inherited = variable_or(list);
    return inherited.empty() ? ours : ours + ':' + inherited;
  };
  // LD_PRELOAD cannot hold a path with a space, so the folder goes into the search path.
  return {{fault_library::variable, fault},
          {"LD_PRELOAD", before(fault_library::file_name, "LD_PRELOAD")},
          {"LD_LIBRARY_PATH", before(program_folder(), "LD_LIBRARY_PATH")}};
}

Variables campaign_variables(const Request& request, const Record& so_far, int round) {
  const auto sessions = std::ranges::count_if(programs::sessions, [&](const auto& session) {
    return std::ranges::count(request.experiments,
                              Experiment{experiment::GeneratedPrograms{session.value}}) > 0;
  });
  // The programs' own seeds must stay exact as doubles.
  const std::uint32_t fresh = request.soak.count() > 0 ? request.seed % 1'000'000 + 1 : 0;
  const std::chrono::milliseconds soak = request.soak;
  return {{protocol::program_seed_variable, std::to_string(fresh * most_rounds + round)},
          {protocol::soak_variable,
           std::to_string(soak.count() / round_count / std::max<std::ptrdiff_t>(sessions, 1))},
          {protocol::shrink_variable,
           std::ranges::any_of(so_far.measurements, programs::has_shrunk_program)
               ? "0"
               : variable_or(protocol::shrink_variable, "1")}};
}

/// Zero if the free memory is unknown. Each worker then goes by what it finds.
std::int64_t workload_bytes_of(const Device& device) {
  // For a MIG instance NVML lists no processes, and gives the memory of the whole GPU.
  if (!device.usage || !device.usage->processes) {
    return 0;
  }
  return std::max<std::int64_t>(device.gpu.memory_bytes - device.usage->used_bytes, 0) /
         workload_shares;
}

/// A worker's messages, and why they stopped.
struct WorkerProcess {
  Nanoseconds step_limit;
  Deadline run_deadline;
  Child child;
  std::string last_output;
  bool fault_is_injected = false;

  std::optional<protocol::Message> next() {
    const Deadline deadline = std::min(run_deadline, steady_clock::now() + step_limit);
    while (const auto line = child.read_line(deadline)) {
      if (auto message = protocol::decode(*line)) {
        return message;
      }
      if (*line == fault_library::announcement) {
        fault_is_injected = true;
      } else if (!line->empty()) {
        last_output = line->substr(0, 300);
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Stoppage why_it_stopped(std::string_view step) const {
    if (interrupted()) {
      return {WorkerStop::interrupt, fmt::format("interrupted at \"{}\"", step)};
    }
    if (const auto& ending = child.ending()) {
      return {WorkerStop::crash, fmt::format("the worker {} at \"{}\"{}{}", *ending, step,
                                             last_output.empty() ? "" : ": ", last_output)};
    }
    if (steady_clock::now() >= run_deadline) {
      return {WorkerStop::time_limit,
              fmt::format("the run reached its time limit at \"{}\"", step)};
    }
    return {WorkerStop::hang,
            fmt::format("the worker hung for {} at \"{}\"",
                        format_duration(static_cast<double>(step_limit.count())), step)};
  }
};

/// Carries out one GPU's assignments.
class GpuRun {
 public:
  GpuRun(const Supervisor& supervisor, const Request& request, Record& record)
      : supervisor_(&supervisor),
        request_(&request),
        record_(&record),
        deadline_(steady_clock::now() + supervisor.run_limit) {}

  /// Returns whether there is time for more: further rounds must not turn an undecided run into one
  /// that timed out.
  bool carry_out(const std::vector<Assignment>& assignments) {
    for (const Assignment& assignment : assignments) {
      total_ += static_cast<int>(assignment.experiments.size());
    }
    for (const Assignment& assignment : assignments) {
      finish(assignment);
    }
    return !busy_ && !interrupted() &&
           deadline_ - steady_clock::now() > (supervisor_->run_limit - request_->soak) / 2;
  }

 private:
  [[nodiscard]] Variables worker_variables(const Assignment& assignment) const {
    Variables variables = assignment.variables;
    variables.merge(campaign_variables(*request_, *record_, assignment.round));
    // The driver starts every GPU that it can see, which takes seconds on a node with eight.
    variables["CUDA_VISIBLE_DEVICES"] = visible_device(record_->host, record_->gpu.index);
    variables[protocol::workload_bytes_variable] = std::to_string(record_->workload_bytes);
    if (!request_->fault.empty()) {
      variables.merge(preloading(request_->fault));
    }
    return variables;
  }

  /// Starts workers until every experiment has an entry.
  void finish(Assignment left) {
    Stoppage stoppage;
    for (int start = 0; start <= most_restarts && !left.experiments.empty() && !busy_; ++start) {
      if (interrupted() || steady_clock::now() >= deadline_) {
        stoppage = interrupted()
                       ? Stoppage{WorkerStop::interrupt, "not run: interrupted"}
                       : Stoppage{WorkerStop::time_limit, "not run: the time limit was reached"};
        break;
      }
      if (hangs_ >= supervisor_->most_hangs) {
        stoppage = {WorkerStop::hang, "not run: too many workers hung"};
        break;
      }
      const std::size_t before = left.experiments.size();
      stoppage = run_worker(left);
      hangs_ += stoppage.stop == WorkerStop::hang ? 1 : 0;
      if (left.experiments.size() == before) {
        break;
      }
      stoppage.problem.insert(0, "not run: too many workers died. The last time, ");
    }
    if (busy_) {
      stoppage = {WorkerStop::busy_gpu, "not run: another process is using the GPU"};
    }
    while (!left.experiments.empty()) {
      keep(stoppage.of(left.experiments.front()), left);
    }
  }

  /// A run that never had its fault must not be taken for one that caught it.
  [[nodiscard]] bool lacks_fault(const WorkerProcess& worker) const {
    return !request_->fault.empty() && !worker.fault_is_injected;
  }

  Stoppage run_worker(Assignment& left) {
    std::vector<std::string> command = supervisor_->worker_arguments;
    command.insert(command.end(),
                   {"measure", std::string{name(request_->level)}, std::to_string(request_->seed)});
    command.insert(command.end(), left.experiments.begin(), left.experiments.end());
    WorkerProcess worker{supervisor_->step_limit, deadline_,
                         Child{supervisor_->worker, command, worker_variables(left)}};
    ++workers_;
    constexpr std::string_view before_any_step = "starting";
    std::string step{before_any_step};
    std::string last_measured;
    while (auto message = worker.next()) {
      if (lacks_fault(worker)) {
        throw std::runtime_error(
            fmt::format("no fault can be injected: the worker did not load {}",
                        (program_folder() / fault_library::file_name).string()));
      }
      if (auto* const measurement = std::get_if<Measurement>(&*message)) {
        if (measurement->experiment == step) {
          last_measured = step;
        }
        if (measurement->experiment == step || step == before_any_step) {
          keep(std::move(*measurement), left);
          continue;
        }
        // The worker's own report of its conditions, which finishes no experiment.
        store(std::move(*measurement), left.round);
        busy_ = record_->measurements.size() == 1 && supervisor_->is_busy &&
                supervisor_->is_busy(*record_);
        if (busy_) {
          return {};
        }
      } else if (const auto* const next = std::get_if<protocol::Step>(&*message)) {
        step = next->name;
        if (supervisor_->progress) {
          supervisor_->progress(step, done_, total_);
        }
      }
    }
    Stoppage stoppage = worker.why_it_stopped(step);
    if (lacks_fault(worker) && stoppage.stop == WorkerStop::crash) {
      throw Unsupported("the fault was not injected: " + stoppage.problem);
    }
    if (std::ranges::count(left.experiments, step) > 0) {
      keep(stoppage.of(step), left);
    } else if (worker.child.exit_status() != 0 && !last_measured.empty()) {
      // An experiment may damage the driver in a way that shows only after it has ended.
      keep(stoppage.of(last_measured), left);
    }
    return stoppage;
  }

  void keep(Measurement measurement, Assignment& left) {
    done_ += static_cast<int>(std::erase(left.experiments, measurement.experiment));
    store(std::move(measurement), left.round);
  }

  void store(Measurement measurement, int round) {
    measurement.round = round;
    measurement.worker = workers_;
    record_->measurements.push_back(std::move(measurement));
  }

  const Supervisor* supervisor_;
  const Request* request_;
  Record* record_;
  Deadline deadline_;
  int workers_ = 0;
  int hangs_ = 0;
  bool busy_ = false;
  int done_ = 0;
  int total_ = 0;
};

}  // namespace

Inventory Supervisor::probe() const {
  // Without persistence mode each GPU takes seconds to start, so one step's limit is too short.
  WorkerProcess process{run_limit, steady_clock::now() + run_limit, Child{worker, {"probe"}, {}}};
  while (auto message = process.next()) {
    if (auto* const inventory = std::get_if<Inventory>(&*message)) {
      return std::move(*inventory);
    }
  }
  // Only a driver can make the probe crash or hang, so this machine has a driver, but a broken one.
  return {.driver_found = true, .cuda_problem = process.why_it_stopped("listing the GPUs").problem};
}

Record Supervisor::measure(const Request& request, const Inventory& inventory,
                           const Gpu& gpu) const {
  const auto start = steady_clock::now();
  const auto listed = std::ranges::find(inventory.devices, gpu, &Device::gpu);
  const Device device = listed == inventory.devices.end() ? Device{gpu} : *listed;
  Record record{.tool_version = std::string{tool_version()},
                .started = utc_now(),
                .level = request.level,
                .seed = request.seed,
                .fault = request.fault,
                .host = describe_host(),
                .gpu = gpu,
                .visible_gpus = static_cast<int>(inventory.devices.size()),
                .nvml_gpus = inventory.nvml_gpus,
                .sharing = device.sharing,
                .workload_bytes = workload_bytes_of(device),
                .software = inventory.software};
  // Only the JIT check needs the folder, and that check reports a cache that does not work.
  const ScratchFolder scratch{"gputime", ScratchFolder::Need::best_effort};
  GpuRun run(*this, request, record);
  take_rounds(request, record, undecided,
              [&](const Request& rounds) { return run.carry_out(plan(rounds, scratch.path())); });
  record.elapsed = steady_clock::now() - start;
  return record;
}

std::vector<Gpu> choose_gpus(const Inventory& inventory, std::string_view choice) {
  std::vector<Gpu> chosen;
  std::string visible;
  for (const Device& device : inventory.devices) {
    const Gpu& gpu = device.gpu;
    // CUDA does not say whether a UUID is a MIG instance's.
    const bool by_uuid = (choice.starts_with("GPU-") || choice.starts_with("MIG-")) &&
                         gpu.uuid.starts_with("GPU" + std::string{choice.substr(3)});
    if (choice.empty() || choice == std::to_string(gpu.index) || by_uuid) {
      chosen.push_back(gpu);
    }
    visible += fmt::format("\n  {}  {}  {}", gpu.index, gpu.uuid, gpu.name);
  }
  if (!choice.empty() && chosen.size() != 1) {
    throw InputError(fmt::format("device \"{}\" names {} of the visible GPUs:{}", choice,
                                 chosen.empty() ? "none" : "several", visible));
  }
  return chosen;
}

bool nothing_to_test(const Inventory& inventory) {
  return inventory.devices.empty() && !inventory.driver_found && !has_nvidia_traces();
}

}  // namespace gputime
