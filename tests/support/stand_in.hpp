#pragma once

#include "tests/support/support.hpp"

namespace gputime::test {

/// Makes gputime start the synthetic worker of tests/support/stand_in, which replays `recording`.
[[nodiscard]] inline Environment stand_in(const std::filesystem::path& recording,
                                          Environment more = {}) {
  more.insert(
      {{"GPUTIME_WORKER", built_program("stand-in-worker")}, {"STAND_IN_RECORD", recording}});
  return more;
}

/// The records anywhere under a folder.
[[nodiscard]] inline std::vector<std::filesystem::path> records_in(
    const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().string().ends_with(".gputime.json")) {
      paths.push_back(entry.path());
    }
  }
  return paths;
}

}  // namespace gputime::test
