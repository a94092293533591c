#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// Libraries make other calls fail on purpose, to find out what is supported or how much fits.
bool loses_work(CallRole role, std::uint16_t result) {
  // A destructor gets this error if it runs after CUDA has shut down.
  constexpr std::uint16_t unloading = 4;
  return result != unloading &&
         (role == CallRole::kernel_launch || role == CallRole::graph_launch ||
          role == CallRole::copy || role == CallRole::synchronize);
}

}  // namespace

void find_failed_calls(const Profile& profile, std::vector<Finding>& found) {
  constexpr std::size_t most_rows = 5;
  for (const bool warning : {true, false}) {
    std::vector<std::string> sentences;
    std::uint64_t count = 0;
    for (const FailureRow& row : profile.tables.failures) {
      if (loses_work(profile.roles[row.name], row.result) != warning) {
        continue;
      }
      count += row.count;
      if (sentences.size() < most_rows) {
        sentences.push_back(fmt::format("{} returned {} {}.", profile.name(row),
                                        error_name(row.result), times(row.count)));
      }
    }
    if (count > 0) {
      found.push_back(
          {.id = failed_calls_id,
           .warning = warning,
           .headline =
               fmt::format("{} failed{}.", counted(count, "call"),
                           warning ? ", so work is missing from the program's timings" : ""),
           .evidence = fmt::format("{}", fmt::join(sentences, " ")),
           .remedy = warning ? "Check the result of each call and launch. Work that is refused "
                               "does not run, and so looks fast."
                             : "None, if the program expects it. Libraries let calls fail to find "
                               "out what is supported."});
    }
  }
}

}  // namespace gputime::trace
