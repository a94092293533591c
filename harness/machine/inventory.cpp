#include "harness/machine/inventory.hpp"

#include <boost/uuid/uuid_io.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "harness/cupti/loader.hpp"
#include "harness/machine/nvml.hpp"
#include "kernels/cuda/cuda_check.hpp"

namespace gputime {
namespace {

std::string cuda_version(int number) {
  return number == 0 ? "" : fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

std::string kernel_module_version() {
  std::string version;
  std::ifstream{"/sys/module/nvidia/version"} >> version;
  return version;
}

/// Nothing if there is no user-mode driver. Otherwise its version, which only its file's name
/// gives.
std::optional<std::string> load_libcuda() {
  try {
    std::error_code ignored;
    const std::string file =
        std::filesystem::canonical(SharedLibrary{"libcuda.so.1"}.path(), ignored).filename();
    const std::string stem = "libcuda.so.";
    // Under WSL the file is libcuda.so.1.1.
    return file.starts_with(stem) && file.size() > stem.size() + 3 ? file.substr(stem.size()) : "";
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

cudaDeviceProp properties_of(int device) {
  cudaDeviceProp properties{};
  CUDA_CHECK(cudaGetDeviceProperties(&properties, device));
  return properties;
}

Gpu describe(int device) {
  const cudaDeviceProp properties = properties_of(device);
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    CUDA_CHECK(cudaDeviceGetAttribute(&value, which, device));
    return std::int64_t{value};
  };
  // Memory moves data on both edges of its clock.
  const std::int64_t transfers_per_s = attribute(cudaDevAttrMemoryClockRate) * 1000 * 2;
  return {.index = device,
          .name = static_cast<const char*>(properties.name),
          .uuid = uuid_of(device),
          .compute_capability = fmt::format("{}.{}", properties.major, properties.minor),
          .multiprocessors = properties.multiProcessorCount,
          .memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem),
          .l2_bytes = properties.l2CacheSize,
          .peak_bytes_per_s = transfers_per_s * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8,
          .peak_sm_khz = attribute(cudaDevAttrClockRate)};
}

std::string explain(cudaError_t error, const Inventory& inventory) {
  if (!inventory.driver_found) {
    return "no NVIDIA driver was found (libcuda.so.1 cannot be loaded)";
  }
  switch (error) {
    case cudaErrorInsufficientDriver:
      return fmt::format("the driver supports CUDA {}, and this build needs CUDA {}.x",
                         inventory.software.driver_cuda.empty() ? "no known version"
                                                                : inventory.software.driver_cuda,
                         CUDART_VERSION / 1000);
    case cudaErrorStubLibrary:
      return "libcuda is the toolkit's stub; take its folder out of LD_LIBRARY_PATH";
    case cudaErrorNoDevice:
      return "the driver shows no GPU; check CUDA_VISIBLE_DEVICES and access to /dev/nvidia*";
    default:
      return fmt::format("the driver does not start: {} ({})", cudaGetErrorString(error),
                         cudaGetErrorName(error));
  }
}

}  // namespace

Sharing sharing_of(int device) {
  // cudaDevAttrMpsEnabled, which headers and drivers before CUDA 12.3 lack.
  constexpr int mps_enabled = 133;
  int value = 0;
  if (cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(mps_enabled), device) !=
      cudaSuccess) {
    // Clears the error, which would otherwise be taken for that of a later launch.
    static_cast<void>(cudaGetLastError());
  } else if (value != 0) {
    return Sharing::mps;
  }
  CUDA_CHECK(cudaDeviceGetAttribute(&value, cudaDevAttrComputeMode, device));
  return value == cudaComputeModeExclusiveProcess ? Sharing::exclusive : Sharing::time_sliced;
}

std::string uuid_of(int device) {
  const auto properties = properties_of(device);
  boost::uuids::uuid uuid{};
  std::ranges::copy(properties.uuid.bytes, uuid.begin());
  return "GPU-" + boost::uuids::to_string(uuid);
}

void describe_cupti(Software& software) {
  software.cupti = cupti::version();
  software.cupti_path = cupti::library().file.path();
}

Inventory take_inventory() {
  Inventory inventory = take_inventory_without_cupti();
  try {
    if (inventory.devices.empty()) {
      // From 13.2, even asking CUPTI for its version loads the driver, and can crash without one.
      inventory.software.cupti_path = cupti::library().file.path();
    } else {
      describe_cupti(inventory.software);
    }
  } catch (const std::runtime_error& error) {
    inventory.cupti_problem = error.what();
  }
  return inventory;
}

Inventory take_inventory_without_cupti() {
  Inventory inventory;
  const Nvml nvml;
  const std::optional<std::string> libcuda = load_libcuda();
  inventory.driver_found = libcuda.has_value();
  int driver_cuda = 0;
  const bool answered = cudaDriverGetVersion(&driver_cuda) == cudaSuccess;
  inventory.software = {.driver = nvml.driver_version().value_or(kernel_module_version()),
                        .driver_cuda = cuda_version(answered ? driver_cuda : 0),
                        .runtime = cuda_version(CUDART_VERSION),
                        .libcuda = libcuda.value_or("")};

  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    inventory.cuda_problem = explain(status == cudaSuccess ? cudaErrorNoDevice : status, inventory);
    return inventory;
  }
  for (int device = 0; device < count; ++device) {
    Gpu gpu = describe(device);
    nvml.add_settings(gpu);
    inventory.devices.push_back({gpu, nvml.usage(gpu.uuid), sharing_of(device)});
  }
  return inventory;
}

}  // namespace gputime
