#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/record.hpp"

namespace gputime {

struct MaxAge {
  std::chrono::seconds limit;
  /// As the policy writes it.
  std::string text;
  /// Kept here so that judging reads no clock.
  std::chrono::sys_seconds now;
};

/// What a policy says a set of records must cover. A shortfall is `ExitCode::unfinished`.
struct Expectations {
  std::optional<int> gpus_per_host;
  /// Exactly as the records spell them. Empty for any, but `libcuda` then follows `driver`.
  std::string driver;
  std::string libcuda;
  /// As for `Scope::gpu`.
  std::string model;
  /// The least level, and the earliest version of gputime.
  std::optional<Level> level;
  std::string version;
  std::vector<std::string> hosts;
  std::optional<MaxAge> max_age;

  /// Whether a GPU that is far slower than its peers is a violation.
  bool fails_outliers = false;
  /// False for OLD, where a run of the new driver must not replace the baseline.
  bool lets_runs_supersede = true;

  [[nodiscard]] bool any() const {
    return gpus_per_host || level || max_age || !hosts.empty() ||
           !(driver + libcuda + model + version).empty();
  }
  /// The versions that `admits` asks for.
  [[nodiscard]] Software software() const { return {.driver = driver, .libcuda = libcuda}; }
  [[nodiscard]] bool admits(const Software& found) const {
    const std::string called = software().user_driver();
    return (driver.empty() || found.driver == driver) &&
           (called.empty() || found.user_driver() == called);
  }
};

}  // namespace gputime
