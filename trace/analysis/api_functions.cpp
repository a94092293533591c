#include "trace/analysis/api_functions.hpp"

#include <fmt/format.h>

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
  // Most names are of kernels and ranges.
  if (!function.starts_with("cu") && !function.starts_with("__cu")) {
    return CallRole::other;
  }
  // Apart from the prefix, most functions have the same name in the runtime API and the driver API.
  for (const std::string_view prefix : {"__cuda", "cuda", "cu"}) {
    if (function.starts_with(prefix)) {
      function.remove_prefix(prefix.size());
      break;
    }
  }
  // How the names of each role's functions begin.
  using enum CallRole;
  static const std::map<CallRole, std::vector<std::string_view>> beginnings{
      {start_up, {"Init", "SetDevice", "CtxCreate", "DevicePrimaryCtxRetain"}},
      {kernel_launch, {"LaunchKernel", "LaunchCooperativeKernel"}},
      {graph_launch, {"GraphLaunch"}},
      {loading,
       {"LibraryLoad", "LibraryGet", "ModuleLoad", "ModuleGetFunction", "GetKernel", "KernelGet"}},
      {copy, {"Memcpy"}},
      {allocate,
       {"Malloc", "HostAlloc", "HostRegister", "HostUnregister", "MemAlloc", "MemHostAlloc",
        "MemHostRegister", "MemHostUnregister", "MemAddress", "MemCreate", "MemRelease", "MemMap",
        "MemUnmap", "MemSetAccess", "MemPoolTrimTo"}},
      {release, {"Free", "MemFree", "DeviceReset", "CtxDestroy"}},
      {create_stream, {"StreamCreate"}},
      {create_event, {"EventCreate"}},
      {destroy_stream, {"StreamDestroy"}},
      {destroy_event, {"EventDestroy"}},
      {begin_capture, {"StreamBeginCapture", "StreamBeginRecapture"}},
      {end_capture, {"StreamEndCapture"}},
      {host_function, {"LaunchHostFunc", "StreamAddCallback"}},
      {query, {"StreamQuery", "EventQuery"}},
      {record_event, {"EventRecord"}},
      {elapsed_time, {"EventElapsedTime"}}};
  for (const auto& [role, names] : beginnings) {
    if (std::ranges::any_of(names,
                            [&](std::string_view name) { return function.starts_with(name); })) {
      return role;
    }
  }
  return function.ends_with("Synchronize") ? synchronize : other;
}

bool undoes_allocation(std::string_view function) {
  constexpr std::array words{"Free", "Unregister", "Unmap", "Destroy", "Trim"};
  return std::ranges::any_of(
      words, [&](const char* word) { return function.find(word) != std::string_view::npos; });
}

std::string error_name(std::uint16_t result) {
  // The analysis runs without CUDA, so it knows the common errors itself.
  // clang-format off
  constexpr auto known = std::to_array<Named<std::uint16_t>>({
      {1, "InvalidValue"}, {2, "MemoryAllocation"}, {3, "InitializationError"},
      {4, "CudartUnloading"}, {9, "InvalidConfiguration"}, {98, "InvalidDeviceFunction"},
      {100, "NoDevice"}, {101, "InvalidDevice"}, {200, "InvalidKernelImage"},
      {201, "DeviceUninitialized"}, {209, "NoKernelImageForDevice"}, {218, "InvalidPtx"},
      {222, "UnsupportedPtxVersion"}, {400, "InvalidResourceHandle"}, {500, "SymbolNotFound"},
      {700, "IllegalAddress"}, {701, "LaunchOutOfResources"}, {702, "LaunchTimeout"},
      {704, "PeerAccessAlreadyEnabled"}, {710, "Assert"}, {715, "IllegalInstruction"},
      {716, "MisalignedAddress"}, {719, "LaunchFailure"}, {720, "CooperativeLaunchTooLarge"},
      {801, "NotSupported"}, {900, "StreamCaptureUnsupported"}, {901, "StreamCaptureInvalidated"}});
  // clang-format on
  const auto* const row = std::ranges::find(known, result, &Named<std::uint16_t>::value);
  return row == known.end() ? fmt::format("error {}", result)
                            : fmt::format("cudaError{} ({})", row->name, result);
}

}  // namespace gputime::trace
