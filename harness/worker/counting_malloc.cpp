// Counts the worker's allocations, including the driver's.

#include <dlfcn.h>

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <utility>

#include "harness/experiments/procedures.hpp"

// AddressSanitizer replaces these functions itself.
#if !defined(__SANITIZE_ADDRESS__)

namespace {

/// Calls the allocator that would have been used without this file, since that one's `free` gets
/// the memory. It need not be the C library's: jemalloc is often preloaded.
template <typename... Arguments>
void* counted(const char* symbol, Arguments... arguments) {
  // One for each signature, and so for each function. A guarded static would deadlock if dlsym
  // allocated.
  static std::atomic<void* (*)(Arguments...)> next = nullptr;
  if (next == nullptr) {
    // Before glibc 2.34 dlsym itself calls calloc, and copes without the memory.
    static thread_local bool looking_up = false;
    if (std::exchange(looking_up, true)) {
      return nullptr;
    }
    next = reinterpret_cast<void* (*)(Arguments...)>(dlsym(RTLD_NEXT, symbol));
  }
  ++gputime::experiment::host_allocations;
  return next.load()(arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" {

void* malloc(std::size_t size) noexcept { return counted("malloc", size); }

void* calloc(std::size_t count, std::size_t size) noexcept {
  return counted("calloc", count, size);
}

void* realloc(void* memory, std::size_t size) noexcept { return counted("realloc", memory, size); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
