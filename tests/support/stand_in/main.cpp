// A synthetic worker for tests: it replays a recording, and misbehaves on request.
//
//   STAND_IN_RECORD   the recording; without it there is a driver and no GPU
//   STAND_IN_GPUS     how many GPUs to show
//   STAND_IN_HANG     hang at this step, with a child process beside it
//   STAND_IN_CRASH    die at each step that begins with this
//   STAND_IN_PIDS     before hanging, write both process ids to this file
//   STAND_IN_STARTUP  take this many milliseconds to list the GPUs
//   STAND_IN_CROWDED  report the recording's conditions before the first experiment
//   STAND_IN_MEET     a folder; each GPU's first worker writes its CPUs there, and waits for
//   another

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "core/experiments.hpp"
#include "core/files.hpp"
#include "harness/supervisor/protocol.hpp"

namespace gputime {
namespace {

std::string variable(const char* key, const char* fallback = "") {
  const char* value = std::getenv(key);
  return value == nullptr ? fallback : value;
}

using protocol::send;

void begin(const std::string& step) {
  send(protocol::Step{step});
  if (const std::string crash = variable("STAND_IN_CRASH");
      !crash.empty() && step.starts_with(crash)) {
    std::cerr << "synthetic last words\n";
    static_cast<void>(std::raise(SIGKILL));
  }
  if (step == variable("STAND_IN_HANG")) {
    const pid_t child = fork();
    if (child != 0 && !variable("STAND_IN_PIDS").empty()) {
      write_file(variable("STAND_IN_PIDS"), std::to_string(getpid()) + ' ' + std::to_string(child));
    }
    sleep(100);
    _exit(0);
  }
}

void probe() {
  begin("probe");
  usleep(1000 * std::stoi(variable("STAND_IN_STARTUP", "0")));
  if (variable("STAND_IN_RECORD").empty()) {
    send(Inventory{.driver_found = true, .cuda_problem = "a synthetic broken driver"});
    return;
  }
  const Record record = load_record(variable("STAND_IN_RECORD"));
  Inventory inventory{
      .software = record.software, .nvml_gpus = record.nvml_gpus, .driver_found = true};
  for (int index = 0; index < std::stoi(variable("STAND_IN_GPUS", "1")); ++index) {
    Gpu gpu = record.gpu;
    gpu.index = index;
    gpu.uuid = "GPU-synthetic-" + std::to_string(index);
    inventory.devices.push_back({gpu, Usage{.used_bytes = std::int64_t{3} << 30U}, record.sharing});
  }
  send(inventory);
}

/// Returns only if a worker of another GPU runs at the same time, or has run.
void meet_another_worker(const std::filesystem::path& folder) {
  std::ifstream status{"/proc/self/status"};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("Cpus_allowed_list")) {
      std::ofstream{folder / variable("CUDA_VISIBLE_DEVICES")} << line;
    }
  }
  while (std::distance(std::filesystem::directory_iterator{folder}, {}) < 2) {
    usleep(10'000);
  }
}

void measure(const std::vector<std::string>& experiments) {
  begin("starting CUDA");
  const Record record = load_record(variable("STAND_IN_RECORD"));
  if (variable(protocol::workload_bytes_variable).empty()) {
    throw std::invalid_argument("the size of the workloads was not given");
  }
  const auto replay = [&](const std::string& id) {
    const auto recorded = std::ranges::find(record.measurements, id, &Measurement::experiment);
    send(recorded == record.measurements.end()
             ? Measurement{.experiment = id, .status = Status::error, .problem = "not recorded"}
             : *recorded);
  };
  if (!variable("STAND_IN_MEET").empty()) {
    meet_another_worker(variable("STAND_IN_MEET"));
  }
  if (!variable("STAND_IN_CROWDED").empty()) {
    replay(experiment::Conditions{}.experiment.id);
  }
  for (const std::string& id : experiments) {
    begin(id);
    replay(id);
  }
  begin("finishing");
  replay(experiment::Conditions{}.experiment.id);
}

}  // namespace
}  // namespace gputime

// NOLINTNEXTLINE(bugprone-exception-escape): dying is one of its jobs.
int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.at(0) == "probe") {
    gputime::probe();
  } else {
    gputime::measure({arguments.begin() + 3, arguments.end()});
  }
}
