#include "trace/analysis/api_functions.hpp"

#include <fmt/format.h>

#include <array>

#include "core/named.hpp"

namespace gputime::trace {
std::string_view function_name(std::string_view cupti_name) {
  for (std::size_t at = 0; (at = cupti_name.rfind('_')) != std::string_view::npos && at > 0;) {
    const std::string_view suffix = cupti_name.substr(at + 1);
    const bool is_version = suffix.size() > 1 && suffix.front() == 'v' &&
                            suffix.find_first_not_of("0123456789", 1) == std::string_view::npos;
    if (suffix != "ptsz" && suffix != "ptds" && !is_version) {
      break;
    }
    cupti_name = cupti_name.substr(0, at);
  }
  return cupti_name;
}

CallRole role_of(std::string_view function) {
  // Apart from the prefix, most functions have the same name in the runtime API and the driver API.
  for (const std::string_view prefix : {"__cuda", "cuda", "cu"}) {
    if (function.starts_with(prefix)) {
      function.remove_prefix(prefix.size());
      break;
    }
  }
  constexpr auto beginnings = std::to_array<Named<CallRole>>({
      {CallRole::start_up, "Init"},
      {CallRole::start_up, "SetDevice"},
      {CallRole::start_up, "CtxCreate"},
      {CallRole::start_up, "DevicePrimaryCtxRetain"},
      {CallRole::kernel_launch, "LaunchKernel"},
      {CallRole::kernel_launch, "LaunchCooperativeKernel"},
      {CallRole::graph_launch, "GraphLaunch"},
      {CallRole::loading, "LibraryLoad"},
      {CallRole::loading, "LibraryGet"},
      {CallRole::loading, "ModuleLoad"},
      {CallRole::loading, "ModuleGetFunction"},
      {CallRole::loading, "GetKernel"},
      {CallRole::loading, "KernelGet"},
      {CallRole::copy, "Memcpy"},
      {CallRole::allocate, "Malloc"},
      {CallRole::allocate, "HostAlloc"},
      {CallRole::allocate, "HostRegister"},
      {CallRole::allocate, "HostUnregister"},
      {CallRole::allocate, "MemAlloc"},
      {CallRole::allocate, "MemHostAlloc"},
      {CallRole::allocate, "MemHostRegister"},
      {CallRole::allocate, "MemHostUnregister"},
      {CallRole::allocate, "MemAddress"},
      {CallRole::allocate, "MemCreate"},
      {CallRole::allocate, "MemRelease"},
      {CallRole::allocate, "MemMap"},
      {CallRole::allocate, "MemUnmap"},
      {CallRole::allocate, "MemSetAccess"},
      {CallRole::release, "Free"},
      {CallRole::release, "MemFree"},
      {CallRole::release, "DeviceReset"},
      {CallRole::release, "CtxDestroy"},
      {CallRole::create_stream, "StreamCreate"},
      {CallRole::create_event, "EventCreate"},
      {CallRole::destroy_stream, "StreamDestroy"},
      {CallRole::destroy_event, "EventDestroy"},
      {CallRole::begin_capture, "StreamBeginCapture"},
      {CallRole::end_capture, "StreamEndCapture"},
  });
  const auto* const known = std::ranges::find_if(
      beginnings, [&](const Named<CallRole>& row) { return function.starts_with(row.name); });
  if (known != beginnings.end()) {
    return known->value;
  }
  return function.ends_with("Synchronize") ? CallRole::synchronize : CallRole::other;
}

bool undoes_allocation(std::string_view function) {
  constexpr std::array words{"Free", "Unregister", "Unmap", "Destroy"};
  return std::ranges::any_of(
      words, [&](const char* word) { return function.find(word) != std::string_view::npos; });
}

std::string error_name(std::uint16_t result) {
  // The analysis runs without CUDA, so it knows the common errors itself.
  constexpr auto known = std::to_array<Named<std::uint16_t>>({
      {1, "cudaErrorInvalidValue"},
      {2, "cudaErrorMemoryAllocation"},
      {3, "cudaErrorInitializationError"},
      {4, "cudaErrorCudartUnloading"},
      {9, "cudaErrorInvalidConfiguration"},
      {98, "cudaErrorInvalidDeviceFunction"},
      {100, "cudaErrorNoDevice"},
      {101, "cudaErrorInvalidDevice"},
      {200, "cudaErrorInvalidKernelImage"},
      {201, "cudaErrorDeviceUninitialized"},
      {209, "cudaErrorNoKernelImageForDevice"},
      {218, "cudaErrorInvalidPtx"},
      {222, "cudaErrorUnsupportedPtxVersion"},
      {400, "cudaErrorInvalidResourceHandle"},
      {500, "cudaErrorSymbolNotFound"},
      {700, "cudaErrorIllegalAddress"},
      {701, "cudaErrorLaunchOutOfResources"},
      {702, "cudaErrorLaunchTimeout"},
      {704, "cudaErrorPeerAccessAlreadyEnabled"},
      {710, "cudaErrorAssert"},
      {715, "cudaErrorIllegalInstruction"},
      {716, "cudaErrorMisalignedAddress"},
      {719, "cudaErrorLaunchFailure"},
      {720, "cudaErrorCooperativeLaunchTooLarge"},
      {801, "cudaErrorNotSupported"},
      {900, "cudaErrorStreamCaptureUnsupported"},
      {901, "cudaErrorStreamCaptureInvalidated"},
  });
  const auto* const row = std::ranges::find(known, result, &Named<std::uint16_t>::value);
  return row == known.end() ? fmt::format("error {}", result)
                            : fmt::format("{} ({})", row->name, result);
}

}  // namespace gputime::trace
