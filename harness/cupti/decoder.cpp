#include "harness/cupti/decoder.hpp"

#include <boost/core/demangle.hpp>

#include "harness/cupti/loader.hpp"

namespace gputime::cupti {
namespace {

using Kind = Activity::Kind;

template <typename Specific>
const Specific& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Specific&>(record);
}

DecodedRecord timed(Kind kind, std::uint32_t correlation, std::uint64_t start, std::uint64_t end,
                    std::uint64_t value = 0) {
  return {{kind, correlation, Nanoseconds{start}, Nanoseconds{end}, value}};
}

DecodedRecord gpu_work(Kind kind, const auto& work, std::uint64_t value) {
  DecodedRecord decoded = timed(kind, work.correlationId, work.start, work.end, value);
  decoded.device = work.deviceId;
  decoded.context = work.contextId;
  decoded.stream = work.streamId;
  return decoded;
}

DecodedRecord decode_kernel(const KernelRecord& kernel) {
  const auto size = [](auto... sides) { return std::array{static_cast<std::uint32_t>(sides)...}; };
  const std::array grid = size(kernel.gridX, kernel.gridY, kernel.gridZ);
  DecodedRecord decoded =
      gpu_work(Kind::kernel, kernel, std::uint64_t{grid[0]} * grid[1] * grid[2]);
  decoded.label = kernel.name;
  decoded.in_graph = kernel.graphId != 0;
  decoded.grid = grid;
  decoded.block = size(kernel.blockX, kernel.blockY, kernel.blockZ);
  decoded.registers = kernel.registersPerThread;
  decoded.static_shared_bytes = kernel.staticSharedMemory;
  decoded.dynamic_shared_bytes = kernel.dynamicSharedMemory;
  return decoded;
}

DecodedRecord decode_copy(const auto& copy, std::uint32_t copy_kind) {
  DecodedRecord decoded = gpu_work(Kind::copy, copy, copy.bytes);
  decoded.copy_kind = copy_kind;
  decoded.source_memory = copy.srcKind;
  decoded.target_memory = copy.dstKind;
  return decoded;
}

DecodedRecord decode_memset(const MemsetRecord& memset) {
  DecodedRecord decoded = gpu_work(Kind::memset, memset, memset.bytes);
  // CUPTI gives the byte alone, or repeated through the word.
  decoded.set_byte = memset.value & 0xffU;
  decoded.target_memory = memset.memoryKind;
  return decoded;
}

DecodedRecord decode_call(const CUpti_ActivityAPI& call, CUpti_CallbackDomain api) {
  DecodedRecord decoded = timed(Kind::call, call.correlationId, call.start, call.end);
  decoded.error = static_cast<int>(call.returnValue);
  decoded.api = api;
  decoded.function = call.cbid;
  decoded.process = call.processId;
  decoded.thread = call.threadId;
  return decoded;
}

DecodedRecord decode_marker(const MarkerRecord& marker) {
  const bool opens = (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0;
  DecodedRecord decoded = timed(opens ? Kind::range_start : Kind::range_end, 0, marker.timestamp,
                                marker.timestamp, marker.id);
  decoded.label = marker.name;
  decoded.range_domain = marker.domain;
  decoded.thread = marker.objectId.pt.threadId;
  return decoded;
}

DecodedRecord decode_memory(const MemoryRecord& memory) {
  const bool allocates =
      memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION;
  DecodedRecord decoded = timed(allocates ? Kind::allocation : Kind::release, memory.correlationId,
                                memory.timestamp, memory.timestamp, memory.bytes);
  decoded.device = memory.deviceId;
  decoded.context = memory.contextId;
  decoded.target_memory = memory.memoryKind;
  decoded.address = memory.address;
  if (memory.memoryPoolConfig.memoryPoolType == CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL) {
    decoded.pool = {memory.memoryPoolConfig.address, memory.memoryPoolConfig.pool.size};
  }
  return decoded;
}

DecodedRecord decode_pool(const CUpti_ActivityMemoryPool2& pool) {
  DecodedRecord decoded = timed(Kind::pool, pool.correlationId, pool.timestamp, pool.timestamp);
  decoded.device = pool.deviceId;
  // An imported pool has no size.
  if (pool.memoryPoolType == CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL) {
    const bool gone =
        pool.memoryPoolOperationType == CUPTI_ACTIVITY_MEMORY_POOL_OPERATION_TYPE_DESTROYED;
    decoded.pool = {pool.address, gone ? 0 : pool.size};
  }
  return decoded;
}

DecodedRecord decode_cost(const auto& cost, CUpti_ActivityOverheadKind kind, std::uint32_t thread) {
  DecodedRecord decoded = timed(Kind::overhead, 0, cost.start, cost.end);
  decoded.overhead = kind;
  decoded.thread = thread;
  return decoded;
}

}  // namespace

std::optional<DecodedRecord> decode(const CUpti_Activity& record) noexcept {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return decode_kernel(as<KernelRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return decode_copy(as<CopyRecord>(record), as<CopyRecord>(record).copyKind);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return decode_copy(as<PeerCopyRecord>(record), CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return decode_memset(as<MemsetRecord>(record));
    case CUPTI_ACTIVITY_KIND_RUNTIME:
      return decode_call(as<CUpti_ActivityAPI>(record), CUPTI_CB_DOMAIN_RUNTIME_API);
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return decode_call(as<CUpti_ActivityAPI>(record), CUPTI_CB_DOMAIN_DRIVER_API);
    case CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION: {
      const auto& link = as<CUpti_ActivityExternalCorrelation>(record);
      return timed(Kind::tag, link.correlationId, 0, 0, link.externalId);
    }
    case CUPTI_ACTIVITY_KIND_MARKER:
      return decode_marker(as<MarkerRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return decode_memory(as<MemoryRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMORY_POOL:
      return decode_pool(as<CUpti_ActivityMemoryPool2>(record));
    case CUPTI_ACTIVITY_KIND_OVERHEAD: {
      const auto& cost = as<CUpti_ActivityOverhead>(record);
      const bool of_thread = cost.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
      return decode_cost(cost, cost.overheadKind, of_thread ? cost.objectId.pt.threadId : 0);
    }
    case CUPTI_ACTIVITY_KIND_JIT:
      return decode_cost(as<CUpti_ActivityJit>(record), CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER, 0);
    default:
      return std::nullopt;
  }
}

const char* function_of(const DecodedRecord& call) {
  const char* name = nullptr;
  const CUptiResult result = library().get_callback_name(call.api, call.function, &name);
  return result == CUPTI_SUCCESS ? name : nullptr;
}

std::string demangled(const char* name) {
  return std::string_view{name}.starts_with("_Z") ? boost::core::demangle(name) : name;
}

}  // namespace gputime::cupti
