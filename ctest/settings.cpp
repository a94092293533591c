#include "ctest/settings.hpp"

#include <cstdlib>
#include <sstream>

#include "record/errors.hpp"

namespace gputime::conformance {
namespace {

std::string variable(const char* key, const std::string& fallback = "") {
  const char* value = std::getenv(key);
  return value == nullptr || *value == '\0' ? fallback : value;
}

/// CTest changes folder before it starts a test, and leaves PWD as the user's shell set it.
std::string path_variable(const char* key, const std::string& fallback = "") {
  const std::string path = variable(key);
  return path.empty() ? fallback : (std::filesystem::path{variable("PWD", ".")} / path).string();
}

}  // namespace

Settings Settings::from_environment(const std::filesystem::path& home) {
  const std::string level = variable("GPUTIME_LEVEL", "quick");
  const auto known_level = value_named(levels, level);
  if (!known_level) {
    throw InputError("GPUTIME_LEVEL is \"" + level + "\", and must be quick or full");
  }
  Settings settings{.level = *known_level,
                    .device = variable("GPUTIME_DEVICE"),
                    .policy = path_variable("GPUTIME_POLICY"),
                    .timeout = variable("GPUTIME_TIMEOUT"),
                    .jobs = variable("GPUTIME_JOBS"),
                    .out = path_variable("GPUTIME_OUT", home / "gputime-results"),
                    .require_gpu = variable("GPUTIME_REQUIRE_GPU", "0") != "0"};
  std::istringstream patterns{variable("GPUTIME_CHECKS")};
  for (std::string pattern; patterns >> pattern;) {
    settings.checks.push_back(pattern);
  }
  if (settings.checks.empty()) {
    settings.checks = {"*"};
  }
  return settings;
}

}  // namespace gputime::conformance
