#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace gputime {

/// An environment variable. An empty one counts as not set.
[[nodiscard]] inline std::string variable_or(const char* key, const std::string& fallback = "") {
  const char* const value = std::getenv(key);
  return value == nullptr || *value == '\0' ? fallback : value;
}

[[nodiscard]] inline std::filesystem::path program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace gputime
