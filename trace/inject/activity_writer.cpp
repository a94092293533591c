#include "trace/inject/activity_writer.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <optional>

#include "harness/cupti/loader.hpp"

namespace gputime::trace {
namespace {

using cupti::as;

std::string demangled(const char* name) {
  const std::unique_ptr<char, decltype(&std::free)> plain{
      std::string_view{name}.starts_with("_Z")
          ? abi::__cxa_demangle(name, nullptr, nullptr, nullptr)
          : nullptr,
      std::free};
  return one_line(plain ? plain.get() : name);
}

const char* copy_name(std::size_t kind) {
  // In the order of CUpti_ActivityMemcpyKind.
  constexpr std::array names{"[memcpy]",      "[memcpy HtoD]", "[memcpy DtoH]", "[memcpy HtoA]",
                             "[memcpy AtoH]", "[memcpy AtoA]", "[memcpy AtoD]", "[memcpy DtoA]",
                             "[memcpy DtoD]", "[memcpy HtoH]", "[memcpy PtoP]"};
  return names.at(kind < names.size() ? kind : 0);
}

CopyMemory host_memory_of(const cupti::CopyRecord& copy) {
  const auto has = [&](CUpti_ActivityMemoryKind kind) {
    return copy.srcKind == kind || copy.dstKind == kind;
  };
  if (has(CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)) {
    return CopyMemory::pageable;
  }
  return has(CUPTI_ACTIVITY_MEMORY_KIND_PINNED) ? CopyMemory::pinned : CopyMemory::none_or_unknown;
}

std::optional<OverheadKind> overhead_kind(CUpti_ActivityOverheadKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER:
      return OverheadKind::jit;
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH:
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION:
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE:
      return OverheadKind::profiler;
#if CUPTI_API_VERSION >= 22
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING:
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING:
      return OverheadKind::loading;
#endif
#if CUPTI_API_VERSION >= 24
    case CUPTI_ACTIVITY_OVERHEAD_ACTIVITY_BUFFER_REQUEST:
      return OverheadKind::profiler;
#endif
    default:
      return std::nullopt;
  }
}

/// Recording starts or stops inside these calls, so CUPTI may have seen only their start or only
/// their end.
bool switches_recording(const CUpti_ActivityAPI& record) {
  if (record.kind == CUPTI_ACTIVITY_KIND_RUNTIME) {
    return record.cbid == CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000 ||
           record.cbid == CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000;
  }
  return record.cbid == CUPTI_DRIVER_TRACE_CBID_cuInit ||
         record.cbid == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart ||
         record.cbid == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop;
}

}  // namespace

ActivityWriter::ActivityWriter(Spool& spool, std::uint64_t origin)
    : spool_(&spool), origin_(origin), owns_overhead_data_(cupti::version_number() >= cuda_12_4) {}

void ActivityWriter::take(const CUpti_Activity& record) noexcept {
  try {
    write(record);
  } catch (const std::exception&) {
    lost(1);
  }
}

void ActivityWriter::lost(std::size_t records) noexcept {
  try {
    spool_->line("lost {}", records);
  } catch (const std::exception&) {
    spool_->close();
  }
}

void ActivityWriter::write(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
      call(as<CUpti_ActivityAPI>(record));
      break;
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      kernel(as<cupti::KernelRecord>(record));
      break;
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = as<cupti::CopyRecord>(record);
      transfer(copy_name(copy.copyKind), copy, host_memory_of(copy));
      break;
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      transfer(copy_name(CUPTI_ACTIVITY_MEMCPY_KIND_PTOP), as<cupti::PeerCopyRecord>(record));
      break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
      transfer("[memset]", as<cupti::MemsetRecord>(record));
      break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      overhead(record);
      break;
    case CUPTI_ACTIVITY_KIND_JIT: {
      const auto& jit = as<CUpti_ActivityJit>(record);
      spool_->line("cost jit 0 {} {}", since_origin(jit.start), since_origin(jit.end));
      break;
    }
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      memory(as<cupti::MemoryRecord>(record));
      break;
    case CUPTI_ACTIVITY_KIND_MEMORY_POOL: {
      const auto& pool = as<CUpti_ActivityMemoryPool2>(record);
      // An imported pool has no size.
      if (pool.memoryPoolType != CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL) {
        break;
      }
      const bool gone =
          pool.memoryPoolOperationType == CUPTI_ACTIVITY_MEMORY_POOL_OPERATION_TYPE_DESTROYED;
      spool_->line("pool {} {} {} {}", since_origin(pool.timestamp), pool.deviceId, pool.address,
                   gone ? 0 : pool.size);
      break;
    }
    default:
      break;
  }
}

void ActivityWriter::call(const CUpti_ActivityAPI& record) {
  if ((record.start == 0 || record.end == 0) && switches_recording(record)) {
    return;
  }
  const std::uint64_t key = std::uint64_t{record.cbid} << 32U | record.kind;
  auto known = functions_.find(key);
  if (known == functions_.end()) {
    const char* const name = cupti::function_of(record);
    const std::string fallback = fmt::format("[function {}]", record.cbid);
    known = functions_.emplace(key, number_of(name != nullptr ? name : fallback.c_str())).first;
  }
  spool_->line("call {} {} {} {} {} {}", known->second, record.correlationId,
               since_origin(record.start), since_origin(record.end), record.threadId,
               record.returnValue);
}

void ActivityWriter::kernel(const cupti::KernelRecord& record) {
  spool_->line("kernel {} {} {} {} {} {} {} {} {} {} {} {} {}", number_of(record.name),
               record.correlationId, since_origin(record.start), since_origin(record.end),
               record.deviceId, record.streamId, static_cast<std::uint32_t>(record.gridX),
               static_cast<std::uint32_t>(record.gridY), static_cast<std::uint32_t>(record.gridZ),
               static_cast<std::uint32_t>(record.blockX), static_cast<std::uint32_t>(record.blockY),
               static_cast<std::uint32_t>(record.blockZ), record.registersPerThread);
}

void ActivityWriter::transfer(const char* name, const auto& record, CopyMemory memory) {
  spool_->line("transfer {} {} {} {} {} {} {} {}", number_of(name), record.correlationId,
               since_origin(record.start), since_origin(record.end), record.deviceId,
               record.streamId, record.bytes, static_cast<int>(memory));
}

void ActivityWriter::overhead(const CUpti_Activity& record) {
  const auto& cost = as<CUpti_ActivityOverhead>(record);
  if (const auto kind = overhead_kind(cost.overheadKind)) {
    const bool of_thread = cost.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
    spool_->line("cost {} {} {} {}", row_of(overhead_kinds, *kind).name,
                 of_thread ? cost.objectId.pt.threadId : 0, since_origin(cost.start),
                 since_origin(cost.end));
  }
#if CUPTI_API_VERSION >= 22
  if (owns_overhead_data_ && cost.overheadKind == CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL) {
    std::free(as<CUpti_ActivityOverhead3>(record).overheadData);
  }
#endif
}

void ActivityWriter::memory(const cupti::MemoryRecord& record) {
  if (record.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
      record.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED) {
    return;
  }
  const std::int64_t time = since_origin(record.timestamp);
  const auto& pool = record.memoryPoolConfig;
  const bool pooled = pool.memoryPoolType == CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL;
  if (record.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION) {
    spool_->line("allocate {} {} {} {} {} {:d}", time, record.deviceId, record.address,
                 record.bytes, record.contextId, pooled);
  } else {
    spool_->line("release {} {}", time, record.address);
  }
  if (pooled) {
    spool_->line("pool {} {} {} {}", time, record.deviceId, pool.address, pool.pool.size);
  }
}

std::uint32_t ActivityWriter::number_of(const char* name) {
  const char* const text = name == nullptr ? "[unnamed]" : name;
  if (const auto known = names_.find(std::string_view{text}); known != names_.end()) {
    return known->second;
  }
  const auto number = static_cast<std::uint32_t>(names_.size());
  spool_->line("name {} {}", number, demangled(text));
  names_.emplace(text, number);
  return number;
}

}  // namespace gputime::trace
