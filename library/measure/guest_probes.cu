#include "kernels/witness.cuh"
#include "library/measure/guest_probes.hpp"

namespace gputime::device {
namespace {

/// Returns the first reading of the clock that is beyond `moment_ns`.
__device__ std::uint64_t tick_after(std::uint64_t moment_ns, long long last_cycle) {
  std::uint64_t now_ns = 0;
  do {
    now_ns = global_time_ns();
  } while (now_ns <= moment_ns && clock64() < last_cycle);
  return now_ns;
}

}  // namespace

__global__ void count_cycles(std::uint64_t duration_ns, CycleCount* result) {
  // Ends the kernel even if the clock has stopped.
  const long long last_cycle = clock64() + 1'000'000 + 8 * static_cast<long long>(duration_ns);
  CycleCount count{{}, {global_time_ns(), 0}, 0};
  // The first pass warms the code, the second finds a tick, and the third counts. One loop for
  // both ends gives them the same latency.
#pragma unroll 1
  for (int pass = 0; pass < 3; ++pass) {
    const std::uint64_t now_ns =
        tick_after(count.end.ns + (pass == 2 ? duration_ns : 0), last_cycle);
    const auto cycle = static_cast<std::uint64_t>(clock64());
    count.start = count.end;
    count.end = {now_ns, cycle};
  }
  asm("mov.u32 %0, %%smid;" : "=r"(count.sm));
  *result = count;
}

__global__ void read_through_l2(std::uint32_t* data, std::size_t words) {
  std::uint32_t seen = 0;
  for_each_index(words / 4, [&](std::size_t index) {
    const uint4 value = __ldcg(reinterpret_cast<const uint4*>(data) + index);
    seen |= value.x | value.y | value.z | value.w;
  });
  // The data is all zeros. The store stops the compiler from removing the loads.
  if (seen != 0) {
    *data = seen;
  }
}

#if __CUDA_ARCH__ >= 800

__global__ void read_persisting(std::uint32_t* data, std::size_t words) {
  std::uint64_t policy = 0;
  asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  std::uint32_t seen = 0;
  for_each_index(words / 4, [&](std::size_t index) {
    uint4 value;
    asm volatile("ld.global.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
                 : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
                 : "l"(data + 4 * index), "l"(policy));
    seen |= value.x | value.y | value.z | value.w;
  });
  if (seen != 0) {
    *data = seen;
  }
}

__global__ void release_persisting(const std::uint32_t* data, std::size_t words) {
  constexpr std::size_t line_words = 32;
  for_each_index(words / line_words, [&](std::size_t line) {
    asm volatile(
        "applypriority.global.L2::evict_normal [%0], 128;" ::"l"(data + line * line_words));
  });
}

#else

__global__ void read_persisting(std::uint32_t* /*data*/, std::size_t /*words*/) {}
__global__ void release_persisting(const std::uint32_t* /*data*/, std::size_t /*words*/) {}

#endif

}  // namespace gputime::device
