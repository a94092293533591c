#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/measuring.hpp"
#include "harness/machine/host.hpp"
#include "judge/run/disturbance.hpp"
#include "record/clock_reasons.hpp"
#include "record/evidence.hpp"
#include "reports/document/terminal.hpp"

namespace gputime::cli {
namespace {

/// Lines of a subject and its state, and the exit code that they add up to.
class Findings {
 public:
  void heading(std::string_view text) const {
    std::cout << '\n' << style_.bold(printable(text)) << '\n';
  }
  static void fact(std::string_view subject, std::string_view state) {
    std::cout << fmt::format("  {:<18}{}\n", subject,
                             printable(state.empty() ? "not found" : state));
  }
  void problem(std::string_view subject, std::string_view state, std::string_view remedy,
               ExitCode code) {
    std::cout << fmt::format("  {:<18}{}\n", subject,
                             style_.as(Verdict::inconclusive, printable(state)));
    if (!remedy.empty()) {
      std::cout << fmt::format("  {:<18}remedy: {}\n", "", remedy);
    }
    code_ = worse(code_, code);
  }

  [[nodiscard]] ExitCode code() const { return code_; }

 private:
  Style style_ = Style::for_descriptor(STDOUT_FILENO);
  ExitCode code_ = ExitCode::pass;
};

struct Hazard {
  std::string_view variable;
  std::string_view effect;
};

constexpr auto hazards = std::to_array<Hazard>({
    {"CUDA_LAUNCH_BLOCKING", "launches wait for their kernels"},
    {"CUDA_DEVICE_MAX_CONNECTIONS", "streams may share a hardware queue"},
    {"CUDA_SCALE_LAUNCH_QUEUES", "the launch queue is resized"},
    {"CUDA_FORCE_PTX_JIT", "every module is compiled at its first launch"},
    {"CUDA_INJECTION64_PATH", "a tool is injected, and may hold CUPTI"},
    {"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "only a part of the GPU is available"},
});

void examine_host(Findings& findings) {
  const Host host = describe_host();
  findings.heading("Host " + host.name);
  Findings::fact("CPU", host.cpu);
  Findings::fact("kernel", host.kernel);
  if (host.clock_source == "hpet" || host.clock_source == "acpi_pm" ||
      host.clock_source == "jiffies") {
    findings.problem("clock source", host.clock_source + ", which is slow or coarse",
                     "find out from dmesg why the kernel left the TSC", ExitCode::inconclusive);
  } else {
    Findings::fact("clock source", host.clock_source);
  }
  for (const auto& [variable, value] : host.variables) {
    const auto* const hazard = std::ranges::find(hazards, variable, &Hazard::variable);
    const std::string setting = fmt::format("{}={}", variable, value);
    if (hazard != hazards.end() && !value.empty() && value != "0") {
      findings.problem("environment", fmt::format("{}: {}", setting, hazard->effect),
                       "unset it, unless jobs run that way", ExitCode::pass);
    } else {
      Findings::fact("environment", setting);
    }
  }
}

void examine_software(const protocol::Inventory& inventory, Findings& findings) {
  const Software& software = inventory.software;
  findings.heading("Software");
  Findings::fact("gputime",
                 fmt::format("{}, built with CUDA {}", tool_version(), software.runtime));
  Findings::fact("driver",
                 software.driver_cuda.empty()
                     ? software.driver
                     : fmt::format("{}, for CUDA {}", software.driver, software.driver_cuda));
  if (inventory.cupti_problem.empty()) {
    Findings::fact("CUPTI",
                   software.cupti.empty() ? "" : software.cupti + ", " + software.cupti_path);
  } else {
    findings.problem("CUPTI", inventory.cupti_problem, "", ExitCode::unfinished);
  }
  if (inventory.devices.empty()) {
    findings.problem(
        "GPUs", inventory.cuda_problem,
        nothing_to_test(inventory)
            ? "this machine has no NVIDIA GPU; report, compare, list and explain need none"
            : "make nvidia-smi work first; in a container, pass the GPUs through",
        ExitCode::unfinished);
  }
}

void examine_use(const protocol::Device& device, Findings& findings) {
  const auto gib = [](std::int64_t bytes) { return static_cast<double>(bytes) / (1U << 30U); };
  Findings::fact("UUID", device.gpu.uuid);
  if (!device.usage) {
    Findings::fact("memory", fmt::format("{:.1f} GiB; without NVML its use is unknown",
                                         gib(device.gpu.memory_bytes)));
    return;
  }
  Findings::fact("memory", fmt::format("{:.1f} of {:.1f} GiB in use", gib(device.usage->used_bytes),
                                       gib(device.gpu.memory_bytes)));
  if (const std::optional<int> processes = device.usage->processes; !processes) {
    Findings::fact("processes", "unknown: NVML does not list them here");
  } else if (*processes > 0) {
    findings.problem("processes", fmt::format("{} hold a context here", *processes),
                     "they disturb only while they run kernels; nvidia-smi lists them",
                     ExitCode::pass);
  }
}

/// Tries every method, and watches for what would disturb a run.
void examine_timing(const Measuring& measuring, const Gpu& gpu, Findings& findings) {
  Request request{.experiments = {experiment::conditions()}, .rounds = 1};
  for (const MethodInfo& method : methods) {
    request.experiments.push_back(experiment::timing(method.value, "empty"));
  }
  const Record record = measuring.experiments(gpu, request);
  const Evidence evidence(record);
  for (const MethodInfo& method : methods) {
    const Measurement& attempt =
        *evidence.attempts(experiment::timing(method.value, "empty")).front();
    if (attempt.status == Status::measured) {
      Findings::fact(method.name, "available");
    } else {
      findings.problem(method.name, attempt.problem, "", ExitCode::unfinished);
    }
  }
  const Disturbances seen(evidence);
  if (!seen.gpu_neighbour.empty()) {
    findings.problem("disturbance", seen.gpu_neighbour, "stop it, or drain the node",
                     ExitCode::inconclusive);
  }
  if (!seen.starved_cpu.empty()) {
    findings.problem("disturbance", seen.starved_cpu, "give gputime two idle cores",
                     ExitCode::inconclusive);
  }
  if (const std::int64_t reasons = clock_reason::seen(evidence);
      (reasons & clock_reason::slowdown) != 0) {
    findings.problem("disturbance", clock_reason::describe(reasons),
                     "check the card's cooling and power supply", ExitCode::inconclusive);
  }
}

}  // namespace

ExitCode doctor(const DoctorOptions& options) {
  const Measuring measuring(options.measure);
  const protocol::Inventory& inventory = measuring.inventory();
  if (options.presence) {
    std::cout << (nothing_to_test(inventory) ? "absent" : "present") << '\n';
    return ExitCode::pass;
  }
  Findings findings;
  examine_host(findings);
  examine_software(inventory, findings);
  for (const Gpu& gpu : inventory.devices.empty() ? std::vector<Gpu>{} : measuring.gpus()) {
    findings.heading(fmt::format("GPU {}: {}, compute capability {}", gpu.index, gpu.name,
                                 gpu.compute_capability));
    examine_use(*std::ranges::find(inventory.devices, gpu, &protocol::Device::gpu), findings);
    examine_timing(measuring, gpu, findings);
  }
  return findings.code();
}

}  // namespace gputime::cli
