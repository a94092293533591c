// The cost table's queries, allocations and copies.

#include <memory>

#include "harness/experiments/cost_sampler.hpp"
#include "harness/experiments/driver_api.hpp"

namespace gputime {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;

using Pageable = std::shared_ptr<std::vector<char>>;

Pageable make_pageable(std::size_t bytes) { return std::make_shared<std::vector<char>>(bytes, 1); }

bool supports(CUdevice_attribute attribute) {
  int value = 0;
  DRIVER_FUNCTION(cuDeviceGetAttribute)(&value, attribute, 0);
  return value != 0;
}

Probe pointer_query(CostSampler& sampler, CostId id, const void* pointer, CUresult expected) {
  const auto query = SharedLibrary{"libcuda.so.1"}.require<decltype(cuPointerGetAttribute)>(
      "cuPointerGetAttribute");
  return sampler.repeating(id, [=] {
    CUmemorytype type{};
    const CUresult status =
        query(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, reinterpret_cast<CUdeviceptr>(pointer));
    check_driver(status == expected ? CUDA_SUCCESS : status, "cuPointerGetAttribute");
  });
}

/// A range of addresses, and the calls that put memory behind it.
class VirtualRange {
 public:
  VirtualRange() {
    DRIVER_FUNCTION(cuMemGetAllocationGranularity)
    (&bytes_, &properties_, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    DRIVER_FUNCTION(cuMemAddressReserve)(&address_, bytes_, 0, 0, 0);
  }
  VirtualRange(const VirtualRange&) = delete;
  VirtualRange& operator=(const VirtualRange&) = delete;
  ~VirtualRange() { free_.warning(address_, bytes_); }

  [[nodiscard]] auto map() const {
    CUmemGenericAllocationHandle memory = 0;
    DRIVER_FUNCTION(cuMemCreate)(&memory, bytes_, &properties_, 0);
    std::shared_ptr<const void> owner(this, [this, memory](const void*) {
      unmap_.warning(address_, bytes_);
      release_.warning(memory);
    });
    DRIVER_FUNCTION(cuMemMap)(address_, bytes_, 0, memory, 0);
    const CUmemAccessDesc access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    DRIVER_FUNCTION(cuMemSetAccess)(address_, bytes_, &access, 1);
    return owner;
  }

 private:
  DriverFunction<decltype(cuMemAddressFree)> free_{"cuMemAddressFree"};
  DriverFunction<decltype(cuMemUnmap)> unmap_{"cuMemUnmap"};
  DriverFunction<decltype(cuMemRelease)> release_{"cuMemRelease"};
  CUmemAllocationProp properties_{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  std::size_t bytes_ = 0;
  CUdeviceptr address_ = 0;
};

/// A pool that keeps what is freed, as frameworks set theirs to.
auto make_pool() {
  const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                                    .location = {cudaMemLocationTypeDevice, 0}};
  cudaMemPool_t made = nullptr;
  CUDA_CHECK(cudaMemPoolCreate(&made, &properties));
  std::shared_ptr pool = Owner<cudaMemPool_t, cudaMemPoolDestroy>{made};
  std::uint64_t keep_all = UINT64_MAX;
  CUDA_CHECK(cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &keep_all));
  return pool;
}

struct PoolReleaser {
  cudaStream_t stream = nullptr;
  void operator()(void* memory) const {
    warn_of_cuda_error(cudaFreeAsync(memory, stream), "cudaFreeAsync");
  }
};

}  // namespace

Probes query_probes(CostSampler& sampler) {
  const TransferBuffers& buffers = sampler.bench().transfer_buffers();
  static const int ordinary = 0;
  const auto on_device = reinterpret_cast<CUdeviceptr>(buffers.source.data());
  return {// The driver calls an address invalid if it does not know it.
          pointer_query(sampler, "query.pointer.host", &ordinary, CUDA_ERROR_INVALID_VALUE),
          pointer_query(sampler, "query.pointer.pinned", buffers.host.get(), CUDA_SUCCESS),
          pointer_query(sampler, "query.pointer.device", buffers.source.data(), CUDA_SUCCESS),
          sampler.repeating("query.pointer.runtime",
                            [] {
                              cudaPointerAttributes attributes{};
                              CUDA_CHECK(cudaPointerGetAttributes(&attributes, &ordinary));
                            }),
          sampler.repeating("query.pointer.range",
                            [=] {
                              CUdeviceptr base = 0;
                              std::size_t bytes = 0;
                              DRIVER_FUNCTION(cuMemGetAddressRange)(&base, &bytes, on_device);
                            }),
          sampler.repeating("query.device.current",
                            [] {
                              int device = 0;
                              CUDA_CHECK(cudaGetDevice(&device));
                              CUDA_CHECK(cudaSetDevice(device));
                            }),
          sampler.repeating("query.device.attribute",
                            [] {
                              int value = 0;
                              CUDA_CHECK(cudaDeviceGetAttribute(&value, cudaDevAttrL2CacheSize, 0));
                            }),
          sampler.repeating("query.capture",
                            [stream = sampler.bench().stream()] {
                              cudaStreamCaptureStatus status{};
                              CUDA_CHECK(cudaStreamIsCapturing(stream, &status));
                            }),
          sampler.repeating("query.occupancy",
                            [] {
                              int blocks = 0;
                              CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                                  &blocks, reinterpret_cast<const void*>(device::noop), 256, 0));
                            }),
          sampler.repeating("query.memory", [] {
            std::size_t free = 0;
            std::size_t total = 0;
            CUDA_CHECK(cudaMemGetInfo(&free, &total));
          })};
}

Probes allocation_probes(CostSampler& sampler) {
  Probes probes{
      sampler.owning("allocate.device", "free.device",
                     [] { return std::optional{DeviceArray<char>(4 * mebibyte)}; }),
      sampler.owning(
          "allocate.pinned", "free.pinned", [] { return allocate_pinned<char>(mebibyte); }, 4)};
  if (supports(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)) {
    probes.push_back(sampler.owning(
        "allocate.pool", "free.pool", [pool = make_pool(), stream = sampler.bench().stream()] {
          void* memory = nullptr;
          CUDA_CHECK(cudaMallocFromPoolAsync(&memory, mebibyte, pool.get(), stream));
          return std::unique_ptr<void, PoolReleaser>{memory, {stream}};
        }));
  }
  if (supports(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)) {
    probes.push_back(sampler.owning(
        "allocate.virtual", "free.virtual",
        [range = std::make_shared<VirtualRange>()] { return range->map(); }, 2));
  }
  if (supports(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED)) {
    probes.push_back(sampler.owning(
        "allocate.register", "free.register",
        [memory = make_pageable(mebibyte)] {
          CUDA_CHECK(cudaHostRegister(memory->data(), memory->size(), cudaHostRegisterDefault));
          return Owner<char*, cudaHostUnregister>{memory->data()};
        },
        4));
  }
  return probes;
}

Probes copy_probes(CostSampler& sampler) {
  constexpr std::size_t small = 4096;
  Bench& bench = sampler.bench();
  const TransferBuffers& buffers = bench.transfer_buffers();
  void* const pinned = buffers.host.get();
  void* const source = buffers.source.data();
  void* const target = buffers.target.data();
  const Pageable pageable = make_pageable(2 * mebibyte);
  const auto copy = [&](void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
    return [=, stream = bench.stream(), keep = pageable] {
      CUDA_CHECK(cudaMemcpyAsync(to, from, bytes, kind, stream));
    };
  };
  const auto fill = [&](std::size_t bytes) {
    return [=, stream = bench.stream()] { CUDA_CHECK(cudaMemsetAsync(target, 0, bytes, stream)); };
  };
  const auto staged = [&](CostId id, auto queue) {
    return Probe{[=, &sampler, &bench] {
                   sampler.time(id, [&] {
                     queue();
                     bench.sync();
                   });
                 },
                 2};
  };
  constexpr cudaMemcpyKind in = cudaMemcpyHostToDevice;
  constexpr cudaMemcpyKind out = cudaMemcpyDeviceToHost;
  constexpr cudaMemcpyKind within = cudaMemcpyDeviceToDevice;
  const std::size_t link_bytes = 4 * buffers.host_words;
  return {sampler.repeating("copy.pinned.to_device", copy(target, pinned, small, in)),
          sampler.repeating("copy.pinned.to_host", copy(pinned, source, small, out)),
          sampler.repeating("copy.pageable.to_device", copy(target, pageable->data(), small, in)),
          sampler.repeating("copy.pageable.to_host", copy(pageable->data(), source, small, out)),
          sampler.repeating("copy.on_device", copy(target, source, small, within)),
          sampler.repeating("copy.memset", fill(small)),
          sampler.on_gpu("rate.pinned.to_device", copy(target, pinned, link_bytes, in), 2),
          sampler.on_gpu("rate.pinned.to_host", copy(pinned, source, link_bytes, out), 2),
          staged("rate.pageable.to_device", copy(target, pageable->data(), pageable->size(), in)),
          staged("rate.pageable.to_host", copy(pageable->data(), source, pageable->size(), out)),
          sampler.on_gpu("rate.on_device", copy(target, source, buffers.source.bytes(), within), 4),
          sampler.on_gpu("rate.memset", fill(buffers.target.bytes()), 4)};
}

}  // namespace gputime
