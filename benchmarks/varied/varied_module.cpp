// The varied kernels, for Python. Each function returns null, or the text of an error.

#include <algorithm>
#include <array>
#include <span>

#include "benchmarks/varied/varied_kernels.hpp"
#include "core/statistics.hpp"
#include "kernels/cuda/owners.hpp"

namespace varied {
namespace {

/// What to launch. benchmarks/bench/varied_kernels.py has the same fields.
struct Request {
  std::uint64_t body;
  std::uint64_t blocks;
  std::uint64_t threads;
  std::uint64_t amount;
  std::uint64_t shared_bytes;
  std::uint64_t cluster_blocks;
  /// Where the input starts, in floats.
  std::uint64_t offset;
  /// If this is not zero, so many bytes of the input persist in the L2 cache.
  std::uint64_t persisting_bytes;
};

/// The latest launches each have a slot of stamps.
constexpr std::size_t slots = 128;
constexpr std::size_t most_blocks = 65'536;

struct Memory {
  Memory() {
    input.fill_bytes(0, nullptr);
    output.fill_bytes(0, nullptr);
    std::fill_n(mapped.get(), mapped_floats, 0);
    CUDA_CHECK(cudaDeviceSynchronize());
  }

  gputime::DeviceArray<float> input{array_floats};
  gputime::DeviceArray<float> output{array_floats};
  gputime::Owner<float*, cudaFreeHost> mapped = gputime::allocate_pinned<float>(mapped_floats);
  gputime::DeviceArray<BlockStamps> stamps{slots * most_blocks};
  std::size_t launches = 0;
};

/// Never destroyed, because the CUDA runtime may shut down first at exit.
Memory& memory() {
  static auto* const made = new Memory;
  return *made;
}

const void* kernel_for(const Request& request) {
  if (request.body > static_cast<std::uint64_t>(Body::cluster_exchange) ||
      request.blocks > most_blocks) {
    throw std::invalid_argument("no such body, or too many blocks");
  }
  return kernel_of(static_cast<Body>(request.body));
}

void prepare(const Request& request) {
  CUDA_CHECK(cudaFuncSetAttribute(kernel_for(request), cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  static_cast<int>(request.shared_bytes)));
  if (request.persisting_bytes > 0) {
    CUDA_CHECK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, request.persisting_bytes));
  }
  memory().launches = 0;
}

void launch(const Request& request, cudaStream_t stream) {
  Memory& own = memory();
  Arguments arguments{request.amount,
                      own.input.data() + request.offset,
                      own.output.data(),
                      own.mapped.get(),
                      static_cast<unsigned>(request.shared_bytes / sizeof(float)),
                      own.stamps.data() + own.launches++ % slots * request.blocks};
  std::array<cudaLaunchAttribute, 2> attributes{};
  unsigned count = 0;
  if (request.cluster_blocks > 0) {
    attributes.at(count).id = cudaLaunchAttributeClusterDimension;
    attributes.at(count++).val.clusterDim = {static_cast<unsigned>(request.cluster_blocks), 1, 1};
  }
  if (request.persisting_bytes > 0) {
    attributes.at(count).id = cudaLaunchAttributeAccessPolicyWindow;
    attributes.at(count++).val.accessPolicyWindow = {
        own.input.data() + request.offset, request.persisting_bytes, 1,
        cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  }
  const cudaLaunchConfig_t config{dim3{static_cast<unsigned>(request.blocks)},
                                  dim3{static_cast<unsigned>(request.threads)},
                                  request.shared_bytes,
                                  stream,
                                  attributes.data(),
                                  count};
  std::array<void*, 1> addresses{&arguments};
  CUDA_CHECK(cudaLaunchKernelExC(&config, kernel_for(request), addresses.data()));
}

/// The median duration and SM clock of the latest launches since `prepare`.
void witness(const Request& request, double& duration_ns, double& sm_mhz) {
  CUDA_CHECK(cudaDeviceSynchronize());
  const std::size_t kept = std::min(memory().launches, slots);
  const std::vector<BlockStamps> all = memory().stamps.download(nullptr, 0, kept * request.blocks);
  gputime::Samples durations;
  gputime::Samples clocks;
  for (std::size_t slot = 0; slot < kept; ++slot) {
    const auto blocks = std::span{all}.subspan(slot * request.blocks, request.blocks);
    durations.push_back(
        static_cast<double>(std::ranges::max(blocks, {}, &BlockStamps::end_ns).end_ns -
                            std::ranges::min(blocks, {}, &BlockStamps::start_ns).start_ns));
    const BlockStamps longest = std::ranges::max(blocks, {}, &BlockStamps::cycles);
    clocks.push_back(
        1e3 * static_cast<double>(longest.cycles) /
        static_cast<double>(std::max<std::uint64_t>(longest.end_ns - longest.start_ns, 1)));
  }
  duration_ns = gputime::median(durations);
  sm_mhz = gputime::median(clocks);
}

template <typename Action>
const char* error_of(const Action& action) {
  static thread_local std::string text;
  try {
    action();
    return nullptr;
  } catch (const std::exception& error) {
    text = error.what();
    return text.c_str();
  }
}

}  // namespace

extern "C" const char* varied_prepare(const void* request) {
  return error_of([&] { prepare(*static_cast<const Request*>(request)); });
}

extern "C" const char* varied_launch(const void* request, cudaStream_t stream) {
  return error_of([&] { launch(*static_cast<const Request*>(request), stream); });
}

extern "C" const char* varied_witness(const void* request, double* duration_ns, double* sm_mhz) {
  return error_of([&] { witness(*static_cast<const Request*>(request), *duration_ns, *sm_mhz); });
}

}  // namespace varied
