#pragma once

#include <string>

#include "core/machine.hpp"

namespace gputime {

/// Lists devices and versions without creating a context. Problems are part of the answer.
[[nodiscard]] Inventory take_inventory();

/// As nvidia-smi prints it, but with GPU- in front even for a MIG instance.
[[nodiscard]] std::string uuid_of(int device);

}  // namespace gputime
