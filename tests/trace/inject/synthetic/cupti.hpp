#pragma once

#include <cupti.h>

#include <cstddef>
#include <cstdint>
#include <span>

/// The driver's side of a synthetic CUPTI. That aborts where the real one forbids a call, or would
/// hang or crash.
///
/// SYNTHETIC_CUPTI makes it `held` by another tool, as `old` as CUDA 12.1's, `slow` to start, or
/// `no-jit`, which refuses that kind.
namespace gputime::synthetic {

/// Lost unless its kind is enabled.
void emit_bytes(std::span<const std::byte> record);
void emit(const auto& record) { emit_bytes(std::as_bytes(std::span{&record, 1})); }
void drop(std::size_t records);
/// Calls the subscriber, if it has enabled this callback.
void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);

/// Moves the clock on, and returns its time.
std::uint64_t advance(std::uint64_t nanoseconds);
/// The calling thread's id, of the type that the subscriber chose.
[[nodiscard]] std::uint32_t thread_id();

void await_subscriber();
/// Returns once the subscriber has dealt with all that was emitted before.
void await_flush();
/// Takes, for good, the lock that a flush needs. Returns once a flush waits for it.
void block_flushes();
/// As when the driver's exit handler has run, or after a fatal error.
void shut_down();

}  // namespace gputime::synthetic
