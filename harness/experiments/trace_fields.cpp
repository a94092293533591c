#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <functional>
#include <future>
#include <map>
#include <memory>

#include "harness/cupti/field_comparison.hpp"
#include "harness/cupti/loader.hpp"
#include "harness/cupti/tracer.hpp"
#include "harness/experiments/driver_api.hpp"
#include "harness/experiments/nvtx_range.hpp"
#include "harness/experiments/procedures.hpp"
#include "kernels/cuda/graphs.hpp"

namespace gputime::experiment {
namespace {

using cupti::ExpectedRecord;
using std::to_string;

std::string this_thread_id() { return to_string(syscall(SYS_gettid)); }

/// Makes tagged calls, and notes what their records must say.
class ExpectedCalls {
 public:
  explicit ExpectedCalls(cudaStream_t usual) : streams_{usual, other_.get(), nullptr} {
    CUDA_CHECK(cudaGetDevice(&device_));
    CUcontext context = nullptr;
    DriverFunction<decltype(cuCtxGetCurrent)>{"cuCtxGetCurrent"}(&context);
    CUPTI_CHECK(get_context_id(context, &context_));
  }

  void call(ExpectedRecord record, const auto& action) {
    const cupti::Tag tag(expected.size());
    action();
    if (record.type != "range" && !record.type.ends_with("call")) {
      record.fields.insert({{"deviceId", to_string(device_)}, {"contextId", to_string(context_)}});
    }
    expected.push_back(std::move(record));
  }

  /// Calls `action(stream)` on each of three streams.
  void on_each_stream(ExpectedRecord record, const auto& action) {
    for (int index = 0; cudaStream_t stream : streams_) {
      record.stream = index++;
      call(record, [&] { action(stream); });
      CUDA_CHECK(cudaStreamSynchronize(stream));
    }
  }

  /// Runs `action` on this thread, and then on a new one.
  void on_two_threads(const auto& action) const {
    action();
    std::async(std::launch::async, [&] {
      CUDA_CHECK(cudaSetDevice(device_));
      action();
    }).get();
  }

  std::vector<ExpectedRecord> expected;

 private:
  Stream other_ = make_stream();
  std::array<cudaStream_t, 3> streams_;
  int device_ = 0;
  std::uint32_t context_ = 0;
};

ExpectedRecord kernel_record(const char* name, const cudaFuncAttributes& attributes,
                             const cudaLaunchConfig_t& launch, bool in_graph = false) {
  const auto size = [](dim3 each) { return fmt::format("{}x{}x{}", each.x, each.y, each.z); };
  // A thread gets registers in eights, and at least 16. CUPTI may give that number.
  const int allotted = std::max(16, (attributes.numRegs + 7) / 8 * 8);
  return {"kernel",
          {{"name", fmt::format("gputime::device::{}", name)},
           {"grid", size(launch.gridDim)},
           {"block", size(launch.blockDim)},
           {"registersPerThread", to_string(attributes.numRegs)},
           {"registersPerThread", to_string(std::max(16, attributes.numRegs))},
           {"registersPerThread", to_string(allotted)},
           {"staticSharedMemory", to_string(attributes.sharedSizeBytes)},
           {"dynamicSharedMemory", to_string(launch.dynamicSmemBytes)},
           {"graphId", in_graph ? "set" : "none"}}};
}

/// Also gives the stream ids that other records must agree with.
void launch_noops(ExpectedCalls& calls) {
  calls.on_each_stream(
      kernel_record("noop()", attributes_of(device::noop), {.gridDim = {1}, .blockDim = {1}}),
      [](cudaStream_t stream) { launch_kernel(device::noop, {}, stream); });
}

void launch_kernels(ExpectedCalls& calls, Bench& bench) {
  constexpr const char* name = "delay(unsigned long, gputime::device::Stamp*)";
  const cudaFuncAttributes attributes = attributes_of(device::delay);
  launch_noops(calls);
  const cudaFuncAttributes with_shared = attributes_of(device::reverse);
  ExpectedRecord reversal =
      kernel_record("reverse(float*)", with_shared, {.gridDim = {1}, .blockDim = {1}});
  // From Ampere on, the system reserves some more for each block, and CUPTI may count that.
  reversal.fields.emplace("staticSharedMemory",
                          to_string(with_shared.sharedSizeBytes +
                                    device_attribute(cudaDevAttrReservedSharedMemoryPerBlock)));
  calls.call(reversal, [&] { launch_kernel(device::reverse, {}, bench.stream(), nullptr); });
  // No two numbers are alike, so that swapped fields show. A grid's width can pass 16 bits.
  const std::array launches{
      cudaLaunchConfig_t{.gridDim = {7, 5, 3}, .blockDim = {8, 4, 2}, .dynamicSmemBytes = 3072},
      cudaLaunchConfig_t{.gridDim = {70'001}, .blockDim = {32}}};
  for (const cudaLaunchConfig_t& shape : launches) {
    const auto launch = [&](cudaStream_t stream) {
      cudaLaunchConfig_t config = shape;
      config.stream = stream;
      launch_extended(device::delay, config, 0, nullptr);
    };
    calls.on_each_stream(kernel_record(name, attributes, shape), launch);
    const GraphExec graph = capture(launch);
    calls.call(kernel_record(name, attributes, shape, true),
               [&] { launch_graph(graph, bench.stream()); });
    bench.sync();
  }
}

void make_copies(ExpectedCalls& calls, Bench& bench) {
  const TransferBuffers& buffers = bench.transfer_buffers();
  struct Memory {
    void* address;
    CUpti_ActivityMemoryKind kind;
  };
  std::vector<std::uint32_t> ordinary(1024);
  const Memory pageable{ordinary.data(), CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE};
  const Memory pinned{buffers.host.get(), CUPTI_ACTIVITY_MEMORY_KIND_PINNED};
  const Memory source{buffers.source.data(), CUPTI_ACTIVITY_MEMORY_KIND_DEVICE};
  const Memory target{buffers.target.data(), CUPTI_ACTIVITY_MEMORY_KIND_DEVICE};
  const auto copy = [&](Memory from, Memory to, CUpti_ActivityMemcpyKind kind, std::size_t bytes) {
    calls.on_each_stream(
        {"copy",
         {{"bytes", to_string(bytes)},
          {"copyKind", to_string(kind)},
          {"srcKind", to_string(from.kind)},
          {"dstKind", to_string(to.kind)}}},
        [&](cudaStream_t stream) {
          CUDA_CHECK(cudaMemcpyAsync(to.address, from.address, bytes, cudaMemcpyDefault, stream));
        });
  };
  launch_noops(calls);
  copy(pageable, target, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, 1200);
  copy(source, pageable, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, 4);
  copy(pinned, target, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, 1'000'003);
  copy(source, pinned, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, 70'001);
  copy(source, target, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, buffers.source.bytes());
}

void make_memsets(ExpectedCalls& calls, Bench& bench) {
  const TransferBuffers& buffers = bench.transfer_buffers();
  launch_noops(calls);
  for (const auto& [value, bytes] :
       {std::pair{0x17, std::size_t{1200}}, {0xc4, buffers.source.bytes()}}) {
    calls.on_each_stream({"memset",
                          {{"bytes", to_string(bytes)},
                           {"value", to_string(value)},
                           {"memoryKind", to_string(CUPTI_ACTIVITY_MEMORY_KIND_DEVICE)}}},
                         [&](cudaStream_t stream) {
                           CUDA_CHECK(cudaMemsetAsync(buffers.source.data(), value, bytes, stream));
                         });
  }
}

void make_calls(ExpectedCalls& calls, Bench& bench) {
  const DriverFunction<decltype(cuStreamSynchronize)> driver_sync{"cuStreamSynchronize"};
  const Event event = make_event();
  const auto call = [&](std::string_view function, cudaError_t returned, const auto& action) {
    calls.call({function.starts_with("cuda") ? "runtime call" : "driver call",
                {{"cbid", std::string{function}},
                 {"returnValue", to_string(returned)},
                 {"processId", to_string(getpid())},
                 {"threadId", this_thread_id()}}},
               action);
  };
  calls.on_two_threads([&] {
    call("cudaLaunchKernel", cudaSuccess, [&] { launch_kernel(device::noop, {}, bench.stream()); });
    call("cudaEventRecord", cudaSuccess,
         [&] { CUDA_CHECK(cudaEventRecord(event.get(), bench.stream())); });
    call("cudaStreamSynchronize", cudaSuccess, [&] { bench.sync(); });
    call("cuStreamSynchronize", cudaSuccess, [&] { driver_sync(bench.stream()); });
    call("cudaSetDevice", cudaErrorInvalidDevice, [] {
      if (cudaSetDevice(1 << 20) != cudaErrorInvalidDevice || cudaGetLastError() == cudaSuccess) {
        throw std::runtime_error("cudaSetDevice did not refuse a device that does not exist");
      }
    });
  });
}

void open_ranges(ExpectedCalls& calls, Bench& /*bench*/) {
  constexpr const char* domain_name = "gputime";
  const std::unique_ptr<nvtxDomainRegistration_st, decltype(&nvtxDomainDestroy)> domain{
      nvtxDomainCreateA(domain_name), nvtxDomainDestroy};
  const auto range = [&](const char* way, const char* in_domain, const auto& action) {
    const std::string name = fmt::format("{} {} µ", way, calls.expected.size());
    calls.call({"range", {{"name", name}, {"domain", in_domain}, {"threadId", this_thread_id()}}},
               [&] { action(name.c_str()); });
  };
  calls.on_two_threads([&] {
    range("pushed", "", [](const char* name) { const NvtxRange pushed(name); });
    range("started", "", [](const char* name) { nvtxRangeEnd(nvtxRangeStartA(name)); });
    range("in a domain", domain_name, [&](const char* name) {
      const nvtxEventAttributes_t attributes{.version = NVTX_VERSION,
                                             .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                             .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                             .message = {.ascii = name}};
      nvtxDomainRangePushEx(domain.get(), &attributes);
      nvtxDomainRangePop(domain.get());
    });
  });
}

void allocate_from_pool(ExpectedCalls& calls, const Bench& bench) {
  if (device_attribute(cudaDevAttrMemoryPoolsSupported) == 0) {
    return;
  }
  constexpr std::size_t bytes = 5000;
  cudaMemPool_t pool = nullptr;
  CUDA_CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  void* memory = nullptr;
  calls.call({"allocation", {{"bytes", to_string(bytes)}}},
             [&] { CUDA_CHECK(cudaMallocAsync(&memory, bytes, bench.stream())); });
  const Owner<void*, cudaFree> owner{memory};
  std::uint64_t reserved = 0;
  CUDA_CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved));
  calls.expected.back().fields.emplace("pool size", to_string(reserved));
  bench.sync();
}

void allocate(ExpectedCalls& calls, Bench& bench) {
  for (const std::size_t bytes : {1200, 70'001, 3'000'000}) {
    const ExpectedRecord record{"allocation",
                                {{"bytes", to_string(bytes)},
                                 {"memoryKind", to_string(CUPTI_ACTIVITY_MEMORY_KIND_DEVICE)},
                                 {"pool size", "none"}}};
    std::unique_ptr<DeviceArray<char>> array;
    calls.call(record, [&] { array = std::make_unique<DeviceArray<char>>(bytes); });
    const std::string address = to_string(reinterpret_cast<std::uintptr_t>(array->data()));
    calls.expected.back().fields.emplace("address", address);
    calls.call({"release", {{"address", address}}}, [&] { array.reset(); });
  }
  allocate_from_pool(calls, bench);
}

}  // namespace

void run(const TraceFields& declared, Bench& bench, Measurement& result) {
  cupti::Tracer tracer({.transfers = true,
                        .ranges = declared.type == RecordType::ranges,
                        .allocations = declared.type == RecordType::allocations,
                        .descriptions = true});
  ExpectedCalls calls(bench.stream());
  const std::map<RecordType, std::function<void(ExpectedCalls&, Bench&)>> makers{
      {RecordType::kernels, &launch_kernels}, {RecordType::copies, &make_copies},
      {RecordType::memsets, &make_memsets},   {RecordType::calls, &make_calls},
      {RecordType::ranges, &open_ranges},     {RecordType::allocations, &allocate}};
  makers.at(declared.type)(calls, bench);
  cupti::compare_fields(tracer.stop(), calls.expected, declared, result);
}

}  // namespace gputime::experiment
