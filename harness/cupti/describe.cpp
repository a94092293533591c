#include "harness/cupti/describe.hpp"

#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include "harness/cupti/buffers.hpp"
#include "harness/cupti/loader.hpp"

namespace gputime::cupti {
namespace {

std::string number(auto value) { return std::to_string(static_cast<std::uint64_t>(value)); }
std::string text(const char* value) { return value == nullptr ? "" : value; }

Description of_work(std::string_view type, const auto& work, decltype(Description::fields) fields) {
  fields.insert({{"deviceId", number(work.deviceId)},
                 {"contextId", number(work.contextId)},
                 {"streamId", number(work.streamId)}});
  return {type, work.correlationId, std::move(fields)};
}

Description of_kernel(const KernelRecord& kernel) {
  return of_work("kernel", kernel,
                 {{"name", boost::core::demangle(text(kernel.name).c_str())},
                  {"grid", fmt::format("{}x{}x{}", kernel.gridX, kernel.gridY, kernel.gridZ)},
                  {"block", fmt::format("{}x{}x{}", kernel.blockX, kernel.blockY, kernel.blockZ)},
                  {"registersPerThread", number(kernel.registersPerThread)},
                  {"staticSharedMemory", number(kernel.staticSharedMemory)},
                  {"dynamicSharedMemory", number(kernel.dynamicSharedMemory)},
                  {"graphId", kernel.graphId == 0 ? "none" : "set"}});
}

Description of_call(const CUpti_ActivityAPI& call) {
  const bool is_runtime = call.kind == CUPTI_ACTIVITY_KIND_RUNTIME;
  const std::string function = text(function_of(call));
  return {is_runtime ? "runtime call" : "driver call",
          call.correlationId,
          {{"cbid", function.substr(0, function.find('_'))},
           {"returnValue", number(call.returnValue)},
           {"processId", number(call.processId)},
           {"threadId", number(call.threadId)}}};
}

Description of_memory(const MemoryRecord& memory) {
  const bool allocates =
      memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION;
  const auto& pool = memory.memoryPoolConfig;
  const bool pooled = pool.memoryPoolType == CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL;
  return {allocates ? "allocation" : "release",
          memory.correlationId,
          {{"address", number(memory.address)},
           {"bytes", number(memory.bytes)},
           {"memoryKind", number(memory.memoryKind)},
           {"deviceId", number(memory.deviceId)},
           {"contextId", number(memory.contextId)},
           {"pool size", pooled ? number(pool.pool.size) : "none"}}};
}

}  // namespace

std::optional<Description> describe(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return of_kernel(as<KernelRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = as<CopyRecord>(record);
      return of_work("copy", copy,
                     {{"bytes", number(copy.bytes)},
                      {"copyKind", number(copy.copyKind)},
                      {"srcKind", number(copy.srcKind)},
                      {"dstKind", number(copy.dstKind)}});
    }
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& memset = as<MemsetRecord>(record);
      // CUPTI gives the byte alone, or repeated through the word.
      return of_work("memset", memset,
                     {{"bytes", number(memset.bytes)},
                      {"value", number(memset.value & 0xffU)},
                      {"memoryKind", number(memset.memoryKind)}});
    }
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return of_call(as<CUpti_ActivityAPI>(record));
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return of_memory(as<MemoryRecord>(record));
    case CUPTI_ACTIVITY_KIND_MARKER: {
      const auto& marker = as<MarkerRecord>(record);
      if ((marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) == 0) {
        return std::nullopt;
      }
      return Description{"range",
                         0,
                         {{"name", text(marker.name)},
                          {"domain", text(marker.domain)},
                          {"threadId", number(marker.objectId.pt.threadId)}}};
    }
    default:
      return std::nullopt;
  }
}

}  // namespace gputime::cupti
