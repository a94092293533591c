#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/record.hpp"

/// What a worker finds on a machine before anything is measured.
namespace gputime {

/// What else is using a GPU. Known only through NVML.
struct Usage {
  std::int64_t used_bytes = 0;
  /// Unknown where NVML refuses, as on the parent of MIG instances.
  std::optional<int> processes = 0;
};

struct Device {
  Gpu gpu;
  std::optional<Usage> usage;
  Sharing sharing = Sharing::time_sliced;
};

/// The GPUs and the software of this machine.
struct Inventory {
  Software software;
  std::vector<Device> devices;
  NvmlGpus nvml_gpus;
  /// Whether libcuda could be loaded, working or not.
  bool driver_found = false;
  /// Why there is no device, or no CUPTI.
  std::string cuda_problem;
  std::string cupti_problem;
};

}  // namespace gputime
