#include "harness/machine/nvml.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/errors.hpp"

// NVML's ABI is stable and these few calls take plain types, so nvml.h, which many installations
// of the toolkit lack, is not needed.

namespace gputime {
namespace {

constexpr int success = 0;
constexpr int insufficient_size = 7;
constexpr int gpu_is_lost = 15;
constexpr unsigned guest_of_vgpu = 2;

struct ConfidentialState {
  unsigned environment;
  unsigned feature;
  unsigned developer_tools;
};

struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

}  // namespace

Nvml::Nvml() {
  try {
    library_.emplace("libnvidia-ml.so.1");
  } catch (const Unsupported&) {
    return;
  }
  if (!call("nvmlInit_v2")) {
    library_.reset();
  }
}

Nvml::~Nvml() { call("nvmlShutdown"); }

unsigned Nvml::device_count() const {
  unsigned count = 0;
  return call("nvmlDeviceGetCount_v2", &count) ? count : 0;
}

NvmlGpus Nvml::count_gpus() const {
  NvmlGpus gpus;
  for (unsigned index = 0, count = device_count(); index < count; ++index) {
    void* handle = nullptr;
    const auto status = status_of("nvmlDeviceGetHandleByIndex_v2", index, &handle);
    gpus.lost += status == gpu_is_lost ? 1 : 0;
    if (status == success) {
      unsigned current = 0;
      unsigned pending = 0;
      ++gpus.reachable;
      gpus.partitioned +=
          call("nvmlDeviceGetMigMode", handle, &current, &pending) && current != 0 ? 1 : 0;
    }
  }
  return gpus;
}

void* Nvml::device_by_search(const std::string& uuid) const {
  for (unsigned index = 0, count = device_count(); index < count; ++index) {
    constexpr unsigned length = 96;
    std::array<char, length> text{};
    void* handle = nullptr;
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &handle) &&
        call("nvmlDeviceGetUUID", handle, text.data(), length) && uuid == text.data()) {
      return handle;
    }
  }
  return nullptr;
}

void* Nvml::device(const std::string& uuid) const {
  void* handle = nullptr;
  const auto status = status_of("nvmlDeviceGetHandleByUUID", uuid.c_str(), &handle);
  if (status == success) {
    return handle;
  }
  // The look-up by UUID fails like this if any GPU of the host is lost, even another one.
  if (status == gpu_is_lost) {
    return device_by_search(uuid);
  }
  // CUDA gives a MIG instance's UUID without its prefix. Clocks belong to the parent.
  const std::string instance = "MIG" + uuid.substr(3);
  void* parent = nullptr;
  const bool found = call("nvmlDeviceGetHandleByUUID", instance.c_str(), &handle) &&
                     call("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", handle, &parent);
  return found ? parent : nullptr;
}

std::optional<std::string> Nvml::driver_version() const {
  constexpr unsigned length = 80;
  std::array<char, length> text{};
  const bool known = call("nvmlSystemGetDriverVersion", text.data(), length);
  return known ? std::optional<std::string>{text.data()} : std::nullopt;
}

std::optional<Usage> Nvml::usage(const std::string& uuid) const {
  void* const handle = device(uuid);
  Memory memory{};
  if (handle == nullptr || !call("nvmlDeviceGetMemoryInfo", handle, &memory)) {
    return std::nullopt;
  }
  // Given no room for the list of processes, the call returns just their number.
  unsigned processes = 0;
  const auto status = status_of("nvmlDeviceGetComputeRunningProcesses_v3", handle, &processes,
                                static_cast<void*>(nullptr));
  const bool known = status == 0 || status == insufficient_size;
  return Usage{static_cast<std::int64_t>(memory.used),
               known ? std::optional{static_cast<int>(processes)} : std::nullopt};
}

void Nvml::add_settings(Gpu& gpu) const {
  void* const handle = device(gpu.uuid);
  if (handle == nullptr) {
    return;
  }
  // Where a function gives two numbers, the first is the current one.
  const auto number = [&](const char* function, auto... more) -> std::optional<unsigned> {
    unsigned value = 0;
    return call(function, handle, &value, &more...) ? std::optional{value} : std::nullopt;
  };
  const auto set = [&](const char* key, std::optional<unsigned> value, const auto& words) {
    if (value) {
      gpu.settings[key] = words(*value);
    }
  };
  const auto on_or_off = [](unsigned value) { return value != 0 ? "on" : "off"; };
  const auto plain = [](unsigned value) { return std::to_string(value); };
  const auto watts = [](unsigned milliwatts) { return fmt::format("{} W", milliwatts / 1000); };
  set("persistence", number("nvmlDeviceGetPersistenceMode"), on_or_off);
  set("gsp", number("nvmlDeviceGetGspFirmwareMode", 0U), on_or_off);
  set("ecc", number("nvmlDeviceGetEccMode", 0U), on_or_off);
  set("mig", number("nvmlDeviceGetMigMode", 0U), on_or_off);
  set("vgpu", number("nvmlDeviceGetVirtualizationMode"),
      [&](unsigned mode) { return on_or_off(mode == guest_of_vgpu ? 1 : 0); });
  set("power_limit", number("nvmlDeviceGetEnforcedPowerLimit"), watts);
  set("default_power_limit", number("nvmlDeviceGetPowerManagementDefaultLimit"), watts);
  // The current generation falls whenever the link idles, so it says nothing.
  const auto generation = number("nvmlDeviceGetMaxPcieLinkGeneration");
  set("pcie_generation", generation, plain);
  set("pcie_lanes", number("nvmlDeviceGetCurrPcieLinkWidth"), plain);
  if (const auto lanes = number("nvmlDeviceGetMaxPcieLinkWidth");
      lanes && generation && *generation > 0) {
    // A lane of the first generation moves 250 MB/s, and each later one about twice as much.
    gpu.peak_link_bytes_per_s =
        std::llround(std::ldexp(125e6 * *lanes, static_cast<int>(std::min(*generation, 9U))));
  }
  constexpr unsigned length = 32;
  if (std::array<char, length> text{};
      call("nvmlDeviceGetVbiosVersion", handle, text.data(), length)) {
    gpu.settings["vbios"] = text.data();
  }
  if (ConfidentialState state{}; call("nvmlSystemGetConfComputeState", &state)) {
    gpu.settings["confidential_mode"] = on_or_off(state.feature);
  }
}

std::optional<std::int64_t> Nvml::clock_reasons(const std::string& uuid) const {
  void* const handle = device(uuid);
  unsigned long long reasons = 0;
  const bool known =
      handle != nullptr && (call("nvmlDeviceGetCurrentClocksEventReasons", handle, &reasons) ||
                            call("nvmlDeviceGetCurrentClocksThrottleReasons", handle, &reasons));
  return known ? std::optional{static_cast<std::int64_t>(reasons)} : std::nullopt;
}

}  // namespace gputime
