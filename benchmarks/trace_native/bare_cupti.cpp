// A minimal injected tracer. It asks for the same kinds of record as
// `gputime trace`, reuses buffers of the same size, and reads no record.

#include <array>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <mutex>

#include "harness/cupti/loader.hpp"

namespace gputime::benchmark {
namespace {

constexpr std::array kinds{CUPTI_ACTIVITY_KIND_MEMORY2,  CUPTI_ACTIVITY_KIND_MEMORY_POOL,
                           CUPTI_ACTIVITY_KIND_OVERHEAD, CUPTI_ACTIVITY_KIND_JIT,
                           CUPTI_ACTIVITY_KIND_RUNTIME,  CUPTI_ACTIVITY_KIND_DRIVER,
                           CUPTI_ACTIVITY_KIND_MEMCPY,   CUPTI_ACTIVITY_KIND_MEMCPY2,
                           CUPTI_ACTIVITY_KIND_MEMSET,   CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};

struct alignas(std::uint64_t) Buffer {
  std::array<std::uint8_t, std::size_t{1} << 20U> bytes;
};

std::atomic<std::size_t> record_bytes = 0;
std::atomic<Buffer*> spare = nullptr;

void CUPTIAPI lend(std::uint8_t** bytes, std::size_t* size, std::size_t* most_records) {
  Buffer* const used = spare.exchange(nullptr);
  *bytes = reinterpret_cast<std::uint8_t*>(used != nullptr ? used : new (std::nothrow) Buffer);
  *size = *bytes == nullptr ? 0 : sizeof(Buffer);
  *most_records = 0;
}

void CUPTIAPI discard(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* bytes,
                      std::size_t /*size*/, std::size_t filled) {
  const std::unique_ptr<Buffer> surplus{spare.exchange(reinterpret_cast<Buffer*>(bytes))};
  record_bytes += filled;
}

/// Exits on failure: a program that continued untraced would make this tracer look cheap.
void or_exit(void (*step)()) noexcept {
  try {
    step();
  } catch (const std::exception& error) {
    std::cerr << "tracing_bare_cupti: " << error.what() << '\n';
    std::_Exit(1);
  }
}

/// Prints the number of bytes recorded, which proves that CUPTI was tracing.
void finish() {
  CUPTI_CHECK(flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  std::cout << R"({"record_bytes": )" << record_bytes << "}\n" << std::flush;
}

void start() {
  CUPTI_CHECK(register_callbacks(lend, discard));
  for (const CUpti_ActivityKind kind : kinds) {
    CUPTI_CHECK(enable(kind));
  }
  if (std::atexit([] { or_exit(finish); }) != 0) {
    throw std::runtime_error("the handler for exit could not be set");
  }
}

}  // namespace
}  // namespace gputime::benchmark

// NOLINTNEXTLINE(readability-identifier-naming): NVIDIA chose the name.
extern "C" int InitializeInjection() {
  static std::once_flag once;
  std::call_once(once, gputime::benchmark::or_exit, gputime::benchmark::start);
  return 1;
}
