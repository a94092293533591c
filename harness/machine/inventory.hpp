#pragma once

#include <string>

#include "core/machine.hpp"

namespace gputime {

/// Lists devices and versions without creating a context. Problems are part of the answer.
[[nodiscard]] Inventory take_inventory();
/// The same without loading CUPTI. In a user's process, a framework that is imported later would
/// bind to that copy in place of its own.
[[nodiscard]] Inventory take_inventory_without_cupti();
/// Loads CUPTI, and adds its version and path. Needs a usable GPU. Throws std::runtime_error.
void describe_cupti(Software& software);

[[nodiscard]] Sharing sharing_of(int device);

/// As nvidia-smi prints it, but with GPU- in front even for a MIG instance.
[[nodiscard]] std::string uuid_of(int device);

}  // namespace gputime
