#include "harness/faults/altered_module.hpp"

#include <map>
#include <mutex>
#include <string>

// Embeds the fatbin that the build makes from altered_kernels.cu.
asm(".pushsection .rodata\n"
    ".balign 16\n"
    "altered_kernels_image: .incbin \"" GPUTIME_ALTERED_KERNELS
    "\"\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const char altered_kernels_image;

namespace gputime::fault_library {
namespace {

CUmodule load_altered_module(const Alteration& alteration) {
  CUmodule module = nullptr;
  CUdeviceptr setting = 0;
  CALL_DRIVER(cuModuleLoadData, &module, &altered_kernels_image);
  CALL_DRIVER(cuModuleGetGlobal, &setting, nullptr, module, "alteration");
  CALL_DRIVER(cuMemcpyHtoD, setting, &alteration, sizeof alteration);
  // The call may return before the copy ends, and the harness's streams do not wait for it.
  CALL_DRIVER(cuStreamSynchronize, nullptr);
  return module;
}

}  // namespace

CUfunction altered_kernel(std::string_view symbol, const Alteration& alteration) {
  static auto* const module = load_altered_module(alteration);
  static auto* const kernels = new std::map<std::string, CUfunction, std::less<>>;
  static std::mutex mutex;
  const std::scoped_lock lock{mutex};
  if (const auto known = kernels->find(symbol); known != kernels->end()) {
    return known->second;
  }
  auto& [name, kernel] = *kernels->emplace(symbol, nullptr).first;
  const auto find =
      reinterpret_cast<decltype(&cuModuleGetFunction)>(driver_function("cuModuleGetFunction"));
  if (const CUresult result =
          name.empty() ? CUDA_ERROR_NOT_FOUND : find(&kernel, module, name.c_str());
      result != CUDA_ERROR_NOT_FOUND) {
    require_success(result, "cuModuleGetFunction");
  }
  return kernel;
}

}  // namespace gputime::fault_library
