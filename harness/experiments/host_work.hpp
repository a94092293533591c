#pragma once

#include <optional>

#include "core/record.hpp"

namespace gputime {

/// Times a fixed piece of work, which a slower clock or a busy sibling thread slows by about as
/// much as it slows a launch. Records are compared by it, so it must never change. It is
/// written for x86-64, and gives nothing on another processor.
[[nodiscard]] std::optional<Nanoseconds> time_host_work();

}  // namespace gputime
