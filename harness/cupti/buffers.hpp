#pragma once

#include <cstddef>
#include <cstdint>

#include "harness/cupti/decoder.hpp"

/// Handles CUPTI's activity buffers. A BufferSink decides what to do with the records.
namespace gputime::cupti {

class BufferSink {
 public:
  BufferSink() = default;
  BufferSink(const BufferSink&) = delete;
  BufferSink& operator=(const BufferSink&) = delete;
  virtual ~BufferSink() = default;

  // CUPTI's threads call these one at a time. They must not call CUDA.
  virtual void take(const DecodedRecord& record) = 0;
  /// Records that CUPTI dropped, or 1 for a buffer that it could not read to its end.
  virtual void lost(std::size_t records) = 0;
};

/// CUPTI clears each buffer inside one of the program's CUDA calls, which takes up to a millisecond
/// for fresh pages. The checks must see that cost; a traced program reuses buffers to avoid it.
enum class Buffers : std::uint8_t { fresh, reused };

/// Sends every buffer from now on to `sink`, which must live until `stop_delivery`.
void deliver_to(BufferSink& sink, Buffers buffers = Buffers::fresh);
/// A record is incomplete while its work has not finished.
enum class Flush : std::uint8_t { all, complete_buffers };
/// Delivers what CUPTI holds, and its count of dropped records.
void flush(Flush extent = Flush::all);
void stop_delivery() noexcept;

}  // namespace gputime::cupti
