#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gputime {

/// What a policy says a set of records must cover. A shortfall is `ExitCode::unfinished`.
struct Expectations {
  std::optional<int> gpus_per_host;
  /// Exactly as the records spell it. Empty for any.
  std::string driver;
  std::vector<std::string> hosts;
};

}  // namespace gputime
