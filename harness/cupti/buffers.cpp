#include "harness/cupti/buffers.hpp"

#include <array>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>

#include "harness/cupti/loader.hpp"

namespace gputime::cupti {
namespace {

/// The smallest size that NVIDIA advises, since each attach pays for a buffer.
struct Buffer {
  alignas(ACTIVITY_RECORD_ALIGNMENT) std::array<std::uint8_t, std::size_t{1} << 20U> bytes;
};

// CUPTI's buffer callbacks take no user pointer, so this state is global.
std::mutex sink_mutex;
BufferSink* current_sink = nullptr;
std::atomic<bool> owns_overhead_data = false;
std::atomic<Buffers> policy = Buffers::fresh;
/// The spare buffers use no mutex, because a forked child could inherit it locked.
std::array<std::atomic<Buffer*>, 4> spares{};

Buffer* acquire() {
  for (std::atomic<Buffer*>& slot : spares) {
    if (Buffer* const spare = slot.exchange(nullptr)) {
      return spare;
    }
  }
  return new (std::nothrow) Buffer;
}

struct Release {
  void operator()(Buffer* buffer) const {
    for (std::atomic<Buffer*>& slot : spares) {
      if (policy == Buffers::reused && buffer != nullptr) {
        buffer = slot.exchange(buffer);
      }
    }
    delete buffer;
  }
};

void CUPTIAPI give_buffer(std::uint8_t** bytes, std::size_t* size, std::size_t* max_records) {
  auto* const buffer = acquire();
  *bytes = reinterpret_cast<std::uint8_t*>(buffer);
  *size = buffer == nullptr ? 0 : sizeof(Buffer);
  *max_records = 0;
}

void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* bytes,
                          std::size_t /*size*/, std::size_t valid_size) {
  const std::unique_ptr<Buffer, Release> owner{reinterpret_cast<Buffer*>(bytes)};
  const std::scoped_lock lock{sink_mutex};
  if (current_sink == nullptr || valid_size == 0) {
    return;
  }
  CUpti_Activity* record = nullptr;
  CUptiResult result = CUPTI_SUCCESS;
  while ((result = library().next_record(bytes, valid_size, &record)) == CUPTI_SUCCESS) {
    if (const auto decoded = decode(*record)) {
      current_sink->take(*decoded);
    }
#if CUPTI_API_VERSION >= 22
    if (const auto* const overhead = reinterpret_cast<const CUpti_ActivityOverhead3*>(record);
        owns_overhead_data && record->kind == CUPTI_ACTIVITY_KIND_OVERHEAD &&
        overhead->overheadKind == CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL) {
      std::free(overhead->overheadData);
    }
#endif
  }
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) {
    current_sink->lost(1);
  }
}

}  // namespace

void deliver_to(BufferSink& sink, Buffers buffers) {
  policy = buffers;
  owns_overhead_data = version_number() >= cuda_12_4;
  CUPTI_CHECK(register_callbacks(give_buffer, take_buffer));
  const std::scoped_lock lock{sink_mutex};
  current_sink = &sink;
}

void flush(Flush extent) {
  CUPTI_CHECK(flush_all(extent == Flush::all ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0));
  const std::scoped_lock lock{sink_mutex};
  if (current_sink != nullptr) {
    std::size_t dropped = 0;
    const bool known = library().dropped_records(nullptr, 0, &dropped) == CUPTI_SUCCESS;
    if (dropped > 0 || !known) {
      current_sink->lost(known ? dropped : 1);
    }
  }
}

void stop_delivery() noexcept {
  const std::scoped_lock lock{sink_mutex};
  current_sink = nullptr;
}

}  // namespace gputime::cupti
