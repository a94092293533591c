#pragma once

#include <string>

#include "cli/commands.hpp"

namespace gputime::cli {

struct CompareOptions {
  std::string before;
  std::string after;
  RenderOptions render;
};
ExitCode compare(const CompareOptions& options);

}  // namespace gputime::cli
