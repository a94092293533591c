#include <cmath>

#include "harness/faults/driver_hooks.hpp"
#include "harness/faults/injectors.hpp"

namespace gputime::fault_library {
namespace {

/// `line` gives each hook a type of its own, as the trampolines are kept by type. The hook's clock
/// reads add about 150 ns, so the shortest calls grow by far more than `percent`.
template <int line>
auto longer_by(int percent) {
  return [=](auto original, auto... arguments) {
    const auto start = std::chrono::steady_clock::now();
    const CUresult result = original(arguments...);
    stall((std::chrono::steady_clock::now() - start) * percent / 100);
    return result;
  };
}

void slow_calls(int percent) {
// As in INTERCEPT, the name must reach `#` before cuda.h's macros give it a version.
#define SLOW(function) intercept<decltype(function)>(#function, longer_by<__COUNTER__>(percent))
  SLOW(cuPointerGetAttribute), SLOW(cuPointerGetAttributes), SLOW(cuMemGetAddressRange);
  SLOW(cuCtxGetCurrent), SLOW(cuDeviceGetAttribute), SLOW(cuStreamIsCapturing), SLOW(cuMemGetInfo);
  SLOW(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);
  SLOW(cuMemAlloc), SLOW(cuMemFree), SLOW(cuMemAllocFromPoolAsync), SLOW(cuMemFreeAsync);
  SLOW(cuMemCreate), SLOW(cuMemMap), SLOW(cuMemSetAccess), SLOW(cuMemUnmap), SLOW(cuMemRelease);
  SLOW(cuMemHostAlloc), SLOW(cuMemFreeHost), SLOW(cuMemHostRegister), SLOW(cuMemHostUnregister);
  SLOW(cuStreamCreate), SLOW(cuStreamDestroy), SLOW(cuStreamQuery), SLOW(cuStreamWaitEvent);
  SLOW(cuEventCreate), SLOW(cuEventDestroy), SLOW(cuEventRecord), SLOW(cuEventQuery);
  SLOW(cuMemcpyHtoDAsync), SLOW(cuMemcpyDtoHAsync), SLOW(cuMemcpyDtoDAsync), SLOW(cuMemsetD8Async);
  SLOW(cuLaunchKernel), SLOW(cuGraphInstantiateWithFlags), SLOW(cuGraphExecUpdate);
  SLOW(cuGraphLaunch), SLOW(cuModuleLoadData), SLOW(cuModuleGetFunction), SLOW(cuLinkAddData);
#undef SLOW
}

/// A large transfer moves a part of its data again, until its rate is down to this share.
auto at_rate(double share) {
  return [=](auto original, auto to, auto from, std::size_t bytes, CUstream stream) {
    constexpr std::size_t large = std::size_t{1} << 20U;
    CUresult result = original(to, from, bytes, stream);
    const double again = bytes >= large ? 1 / share - 1 : 0;
    for (int done = 0; done < again && result == CUDA_SUCCESS; ++done) {
      const auto pages =
          std::llround(std::min(again - done, 1.0) * static_cast<double>(bytes) / 4096);
      result = original(to, from, std::min<std::size_t>(pages * 4096, bytes), stream);
    }
    return result;
  };
}

void slow_link(double share) {
  INTERCEPT(cuMemcpyHtoDAsync, at_rate(share));
  INTERCEPT(cuMemcpyDtoHAsync, at_rate(share));
}

void slow_copies(double share) {
  slow_link(share);
  INTERCEPT(cuMemcpyDtoDAsync, at_rate(share));
  INTERCEPT(cuMemsetD8Async, at_rate(share));
}

}  // namespace

Injectors cost_faults() {
  return {{"slow_calls"_fault, [] { slow_calls(30); }},
          {"slightly_slow_calls"_fault, [] { slow_calls(15); }},
          {"slow_copies"_fault, [] { slow_copies(0.85); }},
          {"slightly_slow_copies"_fault, [] { slow_copies(0.95); }},
          {"slow_link"_fault, [] { slow_link(0.1); }}};
}

}  // namespace gputime::fault_library
