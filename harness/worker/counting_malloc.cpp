// Counts the worker's allocations, including the driver's, by wrapping glibc's allocator.

#include <cstddef>
#include <cstdlib>

#include "harness/experiments/allocations.hpp"

// AddressSanitizer replaces these functions itself.
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__)

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* memory, std::size_t size);

void* malloc(std::size_t size) noexcept {
  ++gputime::host_allocations;
  return __libc_malloc(size);
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  ++gputime::host_allocations;
  return __libc_calloc(count, size);
}

void* realloc(void* memory, std::size_t size) noexcept {
  ++gputime::host_allocations;
  return __libc_realloc(memory, size);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

#endif
