#include "harness/cupti/loader.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "core/environment.hpp"
#include "core/errors.hpp"

namespace gputime::cupti {
namespace {

namespace fs = std::filesystem;

std::string locate() {
  if (std::string chosen = variable_or("GPUTIME_CUPTI"); !chosen.empty()) {
    return chosen;
  }
  // Two copies of CUPTI cannot share a driver, and a framework may have brought one for another
  // major version.
  for (const char* loaded : {"libcupti.so.13", "libcupti.so.12"}) {
    if (dlopen(loaded, RTLD_NOW | RTLD_NOLOAD) != nullptr) {
      return loaded;
    }
  }
  const fs::path built{built_cupti()};
  std::error_code ignored;
  const fs::path beside = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& candidate : {beside / built.filename(), built}) {
    if (fs::exists(candidate, ignored)) {
      return candidate;
    }
  }
  return built.filename();
}

// The headers name these only from CUDA 12.8, but an older build can load a newer CUPTI.
constexpr int mig_not_supported = 43;
constexpr int sli_not_supported = 44;
constexpr int wsl_not_supported = 45;
#if CUPTI_API_VERSION >= 26
static_assert(mig_not_supported == CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED &&
              sli_not_supported == CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED &&
              wsl_not_supported == CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED);
#endif

std::string_view refusal(int result) {
  switch (result) {
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      return "another profiler or debugger holds it; run without Nsight, cuda-gdb or "
             "CUDA_INJECTION64_PATH, and before torch.profiler, which may keep it after it ends";
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return "this user may not profile; ask for NVreg_RestrictProfilingToAdminUsers=0, or for "
             "profiling to be enabled on the vGPU";
    case CUPTI_ERROR_NOT_INITIALIZED:
      return "it does not work with this driver, and is probably newer; use a build of gputime "
             "for the driver's CUDA version";
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
      return "confidential computing is on, outside its developer mode";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED:
    case mig_not_supported:
    case sli_not_supported:
    case wsl_not_supported:
    case CUPTI_ERROR_INVALID_DEVICE:
    case CUPTI_ERROR_NOT_SUPPORTED:
      return "it does not support this kind of device";
    default:
      return {};
  }
}

}  // namespace

const Library& library() {
  try {
    static const Library loaded{SharedLibrary{locate()}};
    return loaded;
  } catch (const Unsupported& absent) {
    throw Unsupported(
        fmt::format("CUPTI cannot be loaded ({}); set GPUTIME_CUPTI to its path", absent.what()));
  }
}

std::uint32_t version_number() {
  std::uint32_t number = 0;
  CUPTI_CHECK(get_version(&number));
  return number;
}

std::string version() { return std::to_string(version_number()); }

std::chrono::nanoseconds now() {
  std::uint64_t timestamp = 0;
  CUPTI_CHECK(get_timestamp(&timestamp));
  return std::chrono::nanoseconds{timestamp};
}

void check(CUptiResult result, std::string_view call) {
  if (result == CUPTI_SUCCESS) {
    return;
  }
  const char* label = nullptr;
  if (library().get_result_string(result, &label) != CUPTI_SUCCESS) {
    label = "an unknown CUPTI error";
  }
  if (const std::string_view cause = refusal(result); !cause.empty()) {
    throw Unsupported(fmt::format("CUPTI cannot attach: {} ({})", cause, label));
  }
  throw std::runtime_error(
      fmt::format("CUPTI's {} failed: {}", call.substr(0, call.find('(')), label));
}

}  // namespace gputime::cupti
