#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "harness/cupti/buffers.hpp"
#include "trace/inject/spool.hpp"
#include "trace/trace_format.hpp"

namespace gputime::trace {

/// Writes CUPTI's activity records as trace lines. It stores only the names of kernels and
/// functions.
class ActivityWriter final : public cupti::BufferSink {
 public:
  /// Times are written as nanoseconds since `origin`.
  ActivityWriter(Spool& spool, Nanoseconds origin) : spool_(&spool), origin_(origin) {}

  void take(const cupti::DecodedRecord& record) noexcept override;
  void lost(std::size_t records) noexcept override;

 private:
  /// CUPTI gives 0 for a missing time stamp. That becomes a very large negative number, so the
  /// reader counts the record as invalid.
  [[nodiscard]] std::int64_t since_origin(Nanoseconds stamp) const {
    return (stamp - origin_).count();
  }

  void write(const cupti::DecodedRecord& record);
  void write_call(const cupti::DecodedRecord& call);

  /// Returns the name's number in the file. Writes a `name` line when the name is first seen.
  std::uint32_t number_of(const char* name);

  Spool* spool_;
  Nanoseconds origin_;
  std::map<std::string, std::uint32_t, std::less<>> names_;
  std::unordered_map<std::uint64_t, std::uint32_t> functions_;
};

}  // namespace gputime::trace
