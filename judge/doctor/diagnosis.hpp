#pragma once

#include <vector>

#include "core/machine.hpp"
#include "core/result.hpp"

/// What `gputime doctor` finds: what is here, what is missing, and what would disturb a run.
namespace gputime {

/// An item for each observation. Its subject is a part of the machine, and its cause is the state,
/// which is empty for something that was not found. A problem may have the extra value `remedy`.
using Diagnosis = std::vector<Item>;

[[nodiscard]] Diagnosis diagnose_host(const Host& host);
/// `has_nvidia` says whether there is any NVIDIA device or driver, working or not.
[[nodiscard]] Diagnosis diagnose_software(const Inventory& inventory, bool has_nvidia);

/// The experiments that try every method, and watch for what would disturb a run.
[[nodiscard]] std::vector<Experiment> diagnostic_experiments();
/// The record must have an attempt at each of those experiments.
[[nodiscard]] Diagnosis diagnose_gpu(const Device& device, const Record& record);

}  // namespace gputime
