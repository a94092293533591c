#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/experiment.hpp"

namespace gputime {

using Nanoseconds = std::chrono::nanoseconds;
using namespace std::chrono_literals;

[[nodiscard]] std::string_view tool_version();

/// What an owner or a vendor has set, as text. A setting that could not be read is absent.
using Settings = std::map<std::string, std::string>;

struct SettingInfo {
  const char* key;
  std::string_view label;
};

inline constexpr auto known_settings = std::to_array<SettingInfo>({
    {"pcie_generation", "PCIe generation"},
    {"pcie_lanes", "PCIe lanes"},
    {"persistence", "persistence"},
    {"gsp", "GSP firmware"},
    {"kernel_module", "kernel module"},
    {"vbios", "VBIOS"},
    {"power_limit", "power limit"},
    {"default_power_limit", "default power limit"},
    {"ecc", "ECC"},
    {"mig", "MIG"},
    {"vgpu", "vGPU"},
    {"confidential_mode", "confidential mode"},
    {"iommu", "IOMMU"},
    {"governor", "CPU governor"},
    {"idle_states", "idle states"},
    {"huge_pages", "huge pages"},
    {"numa_balancing", "NUMA balancing"},
});

struct Gpu {
  int index = 0;
  std::string name;
  std::string uuid;
  std::string compute_capability;
  int multiprocessors = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t l2_bytes = 0;
  std::int64_t peak_bytes_per_s = 0;
  std::int64_t peak_sm_khz = 0;
  /// Of the best PCIe link that the card and its slot allow, one way. Zero if it is unknown.
  std::int64_t peak_link_bytes_per_s = 0;
  Settings settings;

  /// "NVIDIA H200, 132 SMs". Partitions of a card may differ only in their SM count.
  [[nodiscard]] std::string model() const {
    return name + ", " + std::to_string(multiprocessors) + " SMs";
  }
  bool operator==(const Gpu&) const = default;
};

/// Versions as text. A version that was not found is empty.
struct Software {
  /// The kernel module's.
  std::string driver;
  std::string driver_cuda;
  std::string runtime;
  std::string cupti;
  std::string cupti_path;
  /// Of the user-mode driver that was loaded.
  std::string libcuda;

  /// The version of the driver that programs call.
  [[nodiscard]] const std::string& user_driver() const {
    return libcuda.empty() ? driver : libcuda;
  }
  /// "580.178.04", or "595.45.04 over module 580.178.04".
  [[nodiscard]] std::string whole_driver() const {
    return driver.empty() || user_driver() == driver ? user_driver()
                                                     : libcuda + " over module " + driver;
  }
  bool operator==(const Software&) const = default;
};

struct Host {
  std::string name;
  std::string cpu;
  std::string kernel;
  std::string clock_source;
  /// Only the CUDA variables that affect timing.
  std::map<std::string, std::string> variables;
  Settings settings;

  /// Whether the variable is set to a value other than "" or "0".
  [[nodiscard]] bool sets(const std::string& variable) const;
  bool operator==(const Host&) const = default;
};

/// The host's GPUs as NVML sees them, which may be more than CUDA shows. All zero without NVML.
struct NvmlGpus {
  /// Those that this user may open.
  int reachable = 0;
  /// Those of them that are in MIG mode.
  int partitioned = 0;
  /// Those that have fallen off the bus.
  int lost = 0;

  bool operator==(const NvmlGpus&) const = default;
};

/// How a GPU is shared among processes.
enum class Sharing : std::uint8_t { time_sliced, mps, exclusive };

struct SharingInfo {
  Sharing value;
  std::string_view description;
  std::string_view name = gputime::name(value);
};

inline constexpr auto sharings = std::to_array<SharingInfo>({
    {Sharing::time_sliced, "processes take turns on the GPU"},
    {Sharing::mps, "the GPU is shared through MPS"},
    {Sharing::exclusive, "the GPU's compute mode admits one process at a time"},
});

enum class Status : std::uint8_t {
  measured,
  unsupported,  ///< Something that a conforming machine must have is absent.
  excused,      ///< Something optional is absent, such as a newer driver's feature.
  error,
};

/// Why a worker did not finish an experiment.
enum class WorkerStop : std::uint8_t { crash, hang, time_limit, interrupt, busy_gpu, lost_records };

/// What one worker saw in one experiment.
struct Measurement {
  static constexpr std::size_t max_offenders = 100;

  std::string experiment;
  int round = 0;
  int worker = 0;
  Status status = Status::measured;
  /// Why it was not measured.
  std::string problem;
  /// A name from `WorkerStop`, if the problem is that the worker did not finish.
  std::string stop;
  std::map<std::string, std::vector<std::int64_t>, std::less<>> series;
  std::map<std::string, std::int64_t, std::less<>> counts;
  std::vector<std::string> offenders;

  void add(const Series& to, Nanoseconds sample) { add_number(to, sample.count()); }
  void add(const Series& to, const std::vector<Nanoseconds>& samples);
  void add_number(const Series& to, std::int64_t sample);
  /// The count starts at zero.
  std::int64_t& operator[](const Count& count);
  /// Adds one to a count, and keeps the description of the first `max_offenders`.
  void count_offender(const Count& count, std::string description);

  bool operator==(const Measurement&) const = default;
};

/// The timer that an audit's record is about.
struct AuditSubject {
  std::string name;
  /// What the timer's makers say that it measures, and its version. Either may be empty.
  std::string claim;
  std::string version;
  /// The unit that its answers are said to be in: a name from `time_units`.
  std::string unit;
  /// The blind spots that it must not have: names from `blind_spots`.
  std::vector<std::string> must_see;

  [[nodiscard]] bool empty() const { return name.empty(); }
  bool operator==(const AuditSubject&) const = default;
};

/// One run on one GPU: raw samples and their circumstances, and no verdicts.
struct Record {
  std::string tool_version;
  int catalogue_version = 0;
  /// UTC, as 2026-01-31T12:00:00Z.
  std::string started;
  Nanoseconds elapsed{};
  Level level = Level::quick;
  /// The check patterns that were asked for.
  std::vector<std::string> selection;
  std::uint32_t seed = 0;
  /// The fault that was injected on purpose, if any.
  std::string fault;
  Host host;
  Gpu gpu;
  /// How many GPUs CUDA showed on the host.
  int visible_gpus = 0;
  /// The `--device` that was asked for. Empty if the run was to measure every visible GPU.
  std::string device;
  /// How many of the host's GPUs were measured side by side.
  int jobs = 1;
  NvmlGpus nvml_gpus;
  Sharing sharing = Sharing::time_sliced;
  /// The most memory that one kernel's data could take. Zero if the record does not say.
  std::int64_t workload_bytes = 0;
  Software software;
  /// Empty unless the record is of an audit.
  AuditSubject timer;
  std::vector<Measurement> measurements;

  /// The GPU's or the host's. Empty if it could not be read.
  [[nodiscard]] std::string setting(const std::string& key) const {
    const Settings& owner = gpu.settings.contains(key) ? gpu.settings : host.settings;
    return owner.contains(key) ? owner.at(key) : "";
  }
  [[nodiscard]] bool is_audit() const { return !timer.empty(); }
  bool operator==(const Record&) const = default;
};

}  // namespace gputime
