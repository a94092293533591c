#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/record.hpp"
#include "harness/system/scratch_folder.hpp"

namespace gputime::test {

[[nodiscard]] std::filesystem::path source_path(const std::filesystem::path& relative);
/// A program in the folder of the running one.
[[nodiscard]] std::filesystem::path built_program(std::string_view name);

/// The shipped recordings under `healthy` or `faulty`, in order.
[[nodiscard]] std::vector<std::filesystem::path> recordings(std::string_view kind);
/// The quick run of a healthy GPU that `scripts/run` replays.
[[nodiscard]] std::filesystem::path healthy_path();
/// A quick run of every check with CUDA_LAUNCH_BLOCKING=1 in the environment.
[[nodiscard]] std::filesystem::path blocking_path();
[[nodiscard]] const Record& healthy_record();

/// Every format but `prometheus`, which has only numbers.
inline const std::vector<std::string> formats_with_words{"text", "json",  "markdown",
                                                         "html", "junit", "csv"};

class Scratch : public ScratchFolder {
 public:
  Scratch() : ScratchFolder("gputime-test") {}

  /// Makes the file and its folders, and returns its path.
  [[nodiscard]] std::string write(const std::string& name, std::string_view content) const;
};

struct Finished {
  /// -1 after a signal.
  int code = -1;
  /// Standard output and standard error together.
  std::string output;
};

using Environment = std::map<std::string, std::string>;

[[nodiscard]] Finished run_program(const std::filesystem::path& program,
                                   const std::vector<std::string>& arguments,
                                   const Environment& environment = {});
[[nodiscard]] Finished run_gputime(const std::vector<std::string>& arguments,
                                   const Environment& environment = {});

}  // namespace gputime::test
