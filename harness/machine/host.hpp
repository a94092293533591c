#pragma once

#include <filesystem>

#include "core/record.hpp"

namespace gputime {

[[nodiscard]] std::string cpu_model(const std::filesystem::path& root = "/");
/// Those that explain most differences in the host's costs, and can be read without root.
[[nodiscard]] Settings host_settings(const std::filesystem::path& root = "/");
[[nodiscard]] Host describe_host();

/// What CUDA_VISIBLE_DEVICES must be for the GPU that now has this index to be the only one.
[[nodiscard]] std::string visible_device(const Host& host, int index);

/// Whether the machine has an NVIDIA GPU on its bus or a kernel driver for one, working or not.
[[nodiscard]] bool has_nvidia_traces(const std::filesystem::path& root = "/");

/// As 2026-01-31T12:00:00Z.
[[nodiscard]] std::string utc_now();

}  // namespace gputime
