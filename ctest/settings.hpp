#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "judge/policy/policy.hpp"

namespace gputime::conformance {

/// The GPUTIME_* variables, but for those that only pass to `gputime run`. An empty one counts as
/// unset.
struct Settings {
  Level level = Level::quick;
  std::vector<std::string> checks;
  std::string policy;
  /// Each call of ctest gets its own folder under this one.
  std::filesystem::path out;
  /// Whether a machine without any NVIDIA device or driver fails too.
  bool require_gpu = false;

  /// Results go under `home` unless GPUTIME_OUT is set. Throws InputError for a bad value.
  [[nodiscard]] static Settings from_environment(const std::filesystem::path& home);
};

}  // namespace gputime::conformance
