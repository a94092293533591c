#pragma once

#include <string>
#include <vector>

#include "suites/check.hpp"

namespace gputime {

/// What the workers' sentinels saw, each as a sentence, or empty if the machine was quiet.
struct Disturbances {
  std::string gpu_neighbour;
  std::string starved_cpu;

  /// A disturbance in either round counts.
  explicit Disturbances(const Evidence& evidence);

  [[nodiscard]] std::vector<std::string> affecting(Exposure exposure) const;
};

}  // namespace gputime
