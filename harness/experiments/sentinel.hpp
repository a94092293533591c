#pragma once

#include <chrono>
#include <string>

#include "core/experiments.hpp"
#include "harness/experiments/bench.hpp"
#include "harness/machine/nvml.hpp"

namespace gputime {

/// Samples the machine's state between experiments, for `experiment::Conditions`: whether anything
/// else used the GPU or the worker's core, how fast the GPU ran, and whether the host's clock was
/// being corrected.
class Sentinel {
 public:
  Sentinel(Bench& bench, std::string uuid);

  /// Longer than a GPU's time slice of about 2 ms, so that a busy neighbour must interrupt it.
  static constexpr std::chrono::milliseconds long_look{4};

  void look(Nanoseconds duration = long_look);
  /// Calls `look`, unless the last call was recent.
  void look_if_due();
  /// Returns the samples that were taken since the last report.
  [[nodiscard]] Measurement report();

 private:
  using Time = std::chrono::steady_clock::time_point;

  struct HostClocks {
    Nanoseconds raw;
    Nanoseconds real;
  };

  [[nodiscard]] static HostClocks read_host_clocks();

  Bench* bench_;
  std::string uuid_;
  Nvml nvml_;
  DeviceArray<device::Watch> watch_{1};
  DeviceArray<float> sink_{1};
  HostClocks compared_ = read_host_clocks();
  Time last_look_;
  Time period_start_ = std::chrono::steady_clock::now();
  Nanoseconds runqueue_at_start_;
  experiment::Conditions declared_;
  Measurement seen_;
};

}  // namespace gputime
