#pragma once

#include <optional>

#include "core/record.hpp"

/// Tells a slower host from a slower driver.
namespace gputime {

/// Moves this thread to its `turn`-th allowed core, and then restores its affinity mask. Launches
/// are a quarter slower while a core's SMT sibling is busy, which lasts tens of milliseconds. So
/// costs that will be compared are measured on the same sequence of cores.
void move_to_core(int turn);

/// Times a fixed piece of work, which a slower clock or a busy sibling thread slows by about as
/// much as it slows a launch. Records are compared by it, so it must never change. It is
/// written for x86-64 and AArch64, and gives nothing on another processor.
[[nodiscard]] std::optional<Nanoseconds> time_host_work();

}  // namespace gputime
