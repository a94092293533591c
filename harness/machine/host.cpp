#include "harness/machine/host.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <set>
#include <sstream>

namespace gputime {
namespace {

namespace fs = std::filesystem;

/// Only these variables are recorded, because the rest of the environment may hold secrets.
constexpr std::array timing_variables{
    "CUDA_AUTO_BOOST",
    "CUDA_CACHE_DISABLE",
    "CUDA_CACHE_MAXSIZE",
    "CUDA_DEVICE_MAX_CONNECTIONS",
    "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
    "CUDA_DEVICE_ORDER",
    "CUDA_DISABLE_PTX_JIT",
    "CUDA_FORCE_PTX_JIT",
    "CUDA_INJECTION64_PATH",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MODULE_DATA_LOADING",
    "CUDA_MODULE_LOADING",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "CUDA_SCALE_LAUNCH_QUEUES",
    "CUDA_VISIBLE_DEVICES",
    "NVTX_INJECTION64_PATH",
};

std::string first_word(const fs::path& path) {
  std::string word;
  std::ifstream{path} >> word;
  return word;
}

bool is_nvidia_gpu(const fs::directory_entry& device) {
  // Class 03 is a display or 3D controller.
  return first_word(device.path() / "vendor") == "0x10de" &&
         first_word(device.path() / "class").starts_with("0x03");
}

std::string first_line(const fs::path& path) {
  std::string line;
  std::getline(std::ifstream{path}, line);
  return line;
}

/// The word in brackets, as in "always [madvise] never".
std::string chosen_in(const std::string& choices) {
  const std::size_t start = choices.find('[') + 1;
  return choices.substr(start, choices.find(']') - start);
}

std::string idle_states(const fs::path& cpus) {
  std::string names;
  for (int state = 0;; ++state) {
    const fs::path folder = cpus / "cpu0/cpuidle" / ("state" + std::to_string(state));
    const std::string name = first_word(folder / "name");
    if (name.empty()) {
      return names.empty() ? first_word(cpus / "cpuidle/current_driver") : names;
    }
    if (first_word(folder / "disable") != "1") {
      names += (names.empty() ? "" : " ") + name;
    }
  }
}

/// How the IOMMU treats NVIDIA's devices, such as "DMA-FQ" or "identity".
std::string iommu_mode(const fs::path& root) {
  std::error_code ignored;
  for (const auto& device : fs::directory_iterator(root / "sys/bus/pci/devices", ignored)) {
    if (is_nvidia_gpu(device)) {
      return fs::exists(device.path() / "iommu_group", ignored)
                 ? first_word(device.path() / "iommu_group/type")
                 : "off";
    }
  }
  return {};
}

}  // namespace

std::string cpu_model(const fs::path& root) {
  std::ifstream cpuinfo{root / "proc/cpuinfo"};
  Settings fields;
  // Arm's cores have numbers in place of a name, and one chip may have several kinds.
  std::set<std::string> arm_cores;
  for (std::string line; std::getline(cpuinfo, line);) {
    if (const auto colon = line.find(": "); colon != std::string::npos) {
      const std::string key = line.substr(0, line.find_first_of("\t:"));
      fields[key] = line.substr(colon + 2);
      if (key == "CPU part") {
        arm_cores.insert(
            fmt::format("Arm implementer {} part {}", fields["CPU implementer"], fields[key]));
      }
    }
  }
  return arm_cores.empty() ? fields["model name"] : fmt::to_string(fmt::join(arm_cores, " and "));
}

Settings host_settings(const fs::path& root) {
  const fs::path cpus = root / "sys/devices/system/cpu";
  const std::string module = first_line(root / "proc/driver/nvidia/version");
  const std::string kind = module.find("Open Kernel") == std::string::npos ? "closed" : "open";
  Settings settings{
      {"kernel_module", module.empty() ? "" : kind},
      {"iommu", iommu_mode(root)},
      {"governor", first_word(cpus / "cpu0/cpufreq/scaling_governor")},
      {"idle_states", idle_states(cpus)},
      {"huge_pages", chosen_in(first_line(root / "sys/kernel/mm/transparent_hugepage/enabled"))},
      {"numa_balancing", first_word(root / "proc/sys/kernel/numa_balancing")}};
  std::erase_if(settings, [](const auto& each) { return each.second.empty(); });
  return settings;
}

Host describe_host() {
  utsname system{};
  uname(&system);
  Host host{.name = static_cast<const char*>(system.nodename),
            .cpu = cpu_model(),
            .kernel = static_cast<const char*>(system.release),
            .clock_source =
                first_word("/sys/devices/system/clocksource/clocksource0/current_clocksource"),
            .settings = host_settings()};
  for (const char* variable : timing_variables) {
    if (const char* value = std::getenv(variable)) {
      host.variables[variable] = value;
    }
  }
  return host;
}

std::string visible_device(const Host& host, int index) {
  const auto visible = host.variables.find("CUDA_VISIBLE_DEVICES");
  if (visible == host.variables.end()) {
    return std::to_string(index);
  }
  std::istringstream entries{visible->second};
  std::string entry;
  for (int position = 0; position <= index; ++position) {
    std::getline(entries, entry, ',');
  }
  return entry;
}

bool has_nvidia_traces(const fs::path& root) {
  std::error_code ignored;
  for (const char* trace : {"dev/nvidiactl", "dev/nvidia0", "proc/driver/nvidia",
                            "sys/module/nvidia", "usr/lib/wsl/lib/libcuda.so.1"}) {
    if (fs::exists(root / trace, ignored)) {
      return true;
    }
  }
  const fs::directory_iterator bus(root / "sys/bus/pci/devices", ignored);
  return std::any_of(begin(bus), end(bus), is_nvidia_gpu);
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

}  // namespace gputime
