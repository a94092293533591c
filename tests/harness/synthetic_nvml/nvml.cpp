// A synthetic NVML for a node with four GPUs: a plain one, a lost one, one in MIG mode, and one
// that belongs to another job.

#include <array>
#include <cstdio>

namespace {

enum Status : unsigned char { success = 0, no_permission = 4, gpu_is_lost = 15 };

struct SyntheticGpu {
  const char* uuid;
  Status status;
  unsigned mig_mode;
  unsigned long long clock_reasons;
};

constexpr std::array<SyntheticGpu, 4> gpus{{{"GPU-plain", success, 0, 0x1},
                                            {"GPU-lost", gpu_is_lost, 0, 0},
                                            {"GPU-partitioned", success, 1, 0x80},
                                            {"GPU-foreign", no_permission, 0, 0}}};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVML's.
extern "C" {

int nvmlInit_v2() { return success; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = gpus.size();
  return success;
}

int nvmlDeviceGetHandleByUUID(const char* /*uuid*/, void** /*handle*/) { return gpu_is_lost; }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const void** handle) {
  *handle = &gpus.at(index);
  return gpus.at(index).status;
}

int nvmlDeviceGetUUID(const void* handle, char* text, unsigned length) {
  static_cast<void>(
      std::snprintf(text, length, "%s", static_cast<const SyntheticGpu*>(handle)->uuid));
  return success;
}

int nvmlDeviceGetMigMode(const void* handle, unsigned* current, unsigned* pending) {
  *current = *pending = static_cast<const SyntheticGpu*>(handle)->mig_mode;
  return success;
}

int nvmlDeviceGetCurrentClocksEventReasons(const void* handle, unsigned long long* reasons) {
  *reasons = static_cast<const SyntheticGpu*>(handle)->clock_reasons;
  return success;
}
}
// NOLINTEND(readability-identifier-naming)
