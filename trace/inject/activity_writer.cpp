#include "trace/inject/activity_writer.hpp"

#include <array>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "trace/trace_format.hpp"

namespace gputime::trace {
namespace {

using cupti::DecodedRecord;

const char* copy_name(std::size_t kind) {
  // In the order of CUpti_ActivityMemcpyKind.
  constexpr std::array names{"[memcpy]",      "[memcpy HtoD]", "[memcpy DtoH]", "[memcpy HtoA]",
                             "[memcpy AtoH]", "[memcpy AtoA]", "[memcpy AtoD]", "[memcpy DtoA]",
                             "[memcpy DtoD]", "[memcpy HtoH]", "[memcpy PtoP]"};
  return names.at(kind < names.size() ? kind : 0);
}

CopyMemory host_memory_of(const DecodedRecord& record) {
  const auto has = [&](std::uint32_t kind) {
    return record.source_memory == kind || record.target_memory == kind;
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
bool switches_recording(const DecodedRecord& call) {
  if (call.api == CUPTI_CB_DOMAIN_RUNTIME_API) {
    return call.function == CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000 ||
           call.function == CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000;
  }
  return call.function == CUPTI_DRIVER_TRACE_CBID_cuInit ||
         call.function == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart ||
         call.function == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop;
}

/// It stores only the names of kernels and functions.
class ActivityWriter final : public cupti::BufferSink {
 public:
  ActivityWriter(Spool& spool, Nanoseconds origin) : spool_(&spool), origin_(origin) {}

  void take(const DecodedRecord& record) noexcept override {
    try {
      write(record);
    } catch (const std::exception&) {
      lost(1);
    }
  }

  void lost(std::size_t records) noexcept override {
    try {
      spool_->line("lost {}", records);
    } catch (const std::exception&) {
      spool_->close();
    }
  }

 private:
  /// CUPTI gives 0 for a missing time stamp. That becomes a very large negative number, so the
  /// reader counts the record as invalid.
  [[nodiscard]] std::int64_t since_origin(Nanoseconds stamp) const {
    return (stamp - origin_).count();
  }

  void write(const DecodedRecord& record) {
    using Kind = cupti::Activity::Kind;
    const std::int64_t start = since_origin(record.start);
    const std::int64_t end = since_origin(record.end);
    const auto transfer = [&](const char* name, CopyMemory memory) {
      spool_->line("transfer {} {} {} {} {} {} {} {}", number_of(name), record.correlation, start,
                   end, record.device, record.stream, record.value, static_cast<int>(memory));
    };
    if (record.kind == Kind::call) {
      write_call(record);
    } else if (record.kind == Kind::kernel) {
      spool_->line("kernel {} {} {} {} {} {} {} {} {} {} {} {} {}", number_of(record.label),
                   record.correlation, start, end, record.device, record.stream, record.grid[0],
                   record.grid[1], record.grid[2], record.block[0], record.block[1],
                   record.block[2], record.registers);
    } else if (record.kind == Kind::copy) {
      transfer(copy_name(record.copy_kind), host_memory_of(record));
    } else if (record.kind == Kind::memset) {
      transfer("[memset]", CopyMemory::none_or_unknown);
    } else if (const auto kind = overhead_kind(record.overhead)) {
      spool_->line("cost {} {} {} {}", gputime::name(*kind), record.thread, start, end);
    } else if (host_memory_of(record) != CopyMemory::none_or_unknown) {
      // Allocations of host memory are not traced.
      return;
    } else if (record.kind == Kind::allocation) {
      spool_->line("allocate {} {} {} {} {} {:d}", start, record.device, record.address,
                   record.value, record.context, record.pool.has_value());
    } else if (record.kind == Kind::release) {
      spool_->line("release {} {}", start, record.address);
    }
    if (record.pool) {
      spool_->line("pool {} {} {} {}", start, record.device, record.pool->address,
                   record.pool->bytes);
    }
  }

  void write_call(const DecodedRecord& call) {
    if (!call.is_timed() && switches_recording(call)) {
      return;
    }
    const std::uint64_t key = std::uint64_t{call.function} << 32U | call.api;
    auto known = functions_.find(key);
    if (known == functions_.end()) {
      const char* const name = cupti::function_of(call);
      const std::string fallback = fmt::format("[function {}]", call.function);
      known = functions_.emplace(key, number_of(name != nullptr ? name : fallback.c_str())).first;
    }
    spool_->line("call {} {} {} {} {} {}", known->second, call.correlation,
                 since_origin(call.start), since_origin(call.end), call.thread,
                 static_cast<std::uint32_t>(call.error));
  }

  /// Returns the name's number in the file. Writes a `name` line when the name is first seen.
  std::uint32_t number_of(const char* name) {
    const char* const text = name == nullptr ? "[unnamed]" : name;
    if (const auto known = names_.find(std::string_view{text}); known != names_.end()) {
      return known->second;
    }
    const auto number = static_cast<std::uint32_t>(names_.size());
    spool_->line("name {} {}", number, one_line(cupti::demangled(text).c_str()));
    names_.emplace(text, number);
    return number;
  }

  Spool* spool_;
  Nanoseconds origin_;
  std::map<std::string, std::uint32_t, std::less<>> names_;
  std::unordered_map<std::uint64_t, std::uint32_t> functions_;
};

}  // namespace

std::unique_ptr<cupti::BufferSink> make_activity_writer(Spool& spool, Nanoseconds origin) {
  return std::make_unique<ActivityWriter>(spool, origin);
}

}  // namespace gputime::trace
