#pragma once

#include <string>
#include <vector>

#include "core/exit_code.hpp"
#include "core/machine.hpp"

/// What `gputime doctor` finds: what is here, what is missing, and what would disturb a run.
namespace gputime {

struct Observation {
  std::string subject;
  /// Empty if the subject was not found.
  std::string state;
  /// Set for a problem, even one that does not change the exit code.
  std::optional<ExitCode> problem;
  std::string remedy;
};

/// The observations about one part of the machine.
struct Diagnosis {
  std::string part;
  std::vector<Observation> observations;

  [[nodiscard]] ExitCode exit_code() const;
};

[[nodiscard]] Diagnosis diagnose_host(const Host& host);
/// `has_nvidia` says whether there is any NVIDIA device or driver, working or not.
[[nodiscard]] Diagnosis diagnose_software(const Inventory& inventory, bool has_nvidia);

/// The experiments that try every method, and watch for what would disturb a run.
[[nodiscard]] std::vector<Experiment> diagnostic_experiments();
/// The record must have an attempt at each of those experiments.
[[nodiscard]] Diagnosis diagnose_gpu(const Device& device, const Record& record);

}  // namespace gputime
