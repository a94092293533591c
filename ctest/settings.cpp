#include "ctest/settings.hpp"

#include <sstream>

#include "core/environment.hpp"
#include "core/errors.hpp"

namespace gputime::conformance {
namespace {

/// CTest changes folder before it starts a test, and leaves PWD as the user's shell set it.
std::string path_variable(const char* key, const std::string& fallback = "") {
  const std::string path = variable_or(key);
  return path.empty() ? fallback : (std::filesystem::path{variable_or("PWD", ".")} / path).string();
}

}  // namespace

Settings Settings::from_environment(const std::filesystem::path& home) {
  const std::string level = variable_or("GPUTIME_LEVEL", "quick");
  const auto known_level = value_named(enumerators<Level>, level);
  if (!known_level) {
    throw InputError("GPUTIME_LEVEL is \"" + level + "\", and must be quick or full");
  }
  Settings settings{.level = *known_level,
                    .policy = path_variable("GPUTIME_POLICY"),
                    .out = path_variable("GPUTIME_OUT", home / "gputime-results"),
                    .require_gpu = variable_or("GPUTIME_REQUIRE_GPU", "0") != "0"};
  std::istringstream patterns{variable_or("GPUTIME_CHECKS")};
  for (std::string pattern; patterns >> pattern;) {
    settings.checks.push_back(pattern);
  }
  if (settings.checks.empty()) {
    settings.checks = {"*"};
  }
  return settings;
}

}  // namespace gputime::conformance
