#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "harness/cupti/buffers.hpp"
#include "trace/inject/spool.hpp"
#include "trace/trace_format.hpp"

namespace gputime::trace {

/// The API version of CUDA 12.4's CUPTI. From this version on, CUPTI reports its fatal errors, and
/// some overhead records point to memory that the client must free.
inline constexpr std::uint32_t cuda_12_4 = 22;

/// Writes CUPTI's activity records as trace lines. It stores only the names of kernels and
/// functions.
class ActivityWriter final : public cupti::BufferSink {
 public:
  /// Times are written as nanoseconds since `origin`.
  ActivityWriter(Spool& spool, std::uint64_t origin);

  void take(const CUpti_Activity& record) noexcept override;
  void lost(std::size_t records) noexcept override;

 private:
  /// CUPTI gives 0 for a missing time stamp. That becomes a very large negative number, so the
  /// reader counts the record as invalid.
  [[nodiscard]] std::int64_t since_origin(std::uint64_t stamp) const {
    return static_cast<std::int64_t>(stamp - origin_);
  }

  void write(const CUpti_Activity& record);
  void call(const CUpti_ActivityAPI& record);
  void kernel(const cupti::KernelRecord& record);
  void transfer(const char* name, const auto& record,
                CopyMemory memory = CopyMemory::none_or_unknown);
  void overhead(const CUpti_Activity& record);
  void memory(const cupti::MemoryRecord& record);

  /// Returns the name's number in the file. Writes a `name` line when the name is first seen.
  std::uint32_t number_of(const char* name);

  Spool* spool_;
  std::uint64_t origin_;
  bool owns_overhead_data_;
  std::map<std::string, std::uint32_t, std::less<>> names_;
  std::unordered_map<std::uint64_t, std::uint32_t> functions_;
};

}  // namespace gputime::trace
