#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "harness/system/child.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {

using Words = std::vector<std::string>;

/// Runs the real `gputime trace` on the synthetic CUPTI.
class Tracing : public testing::Test {
 protected:
  Tracing() { std::filesystem::create_directory(temporary()); }

  [[nodiscard]] std::string file(const char* name) const { return scratch.path() / name; }
  /// Where gputime makes its folder.
  [[nodiscard]] std::string temporary() const { return file("temporary"); }

  /// The script finds gputime in $G, and the synthetic program in $P. It runs in the scratch
  /// folder.
  [[nodiscard]] Child start(const std::string& script) const {
    return {"/bin/sh", {"-c", "cd \"$HERE\" || exit\n" + script}, environment};
  }

  static Deadline deadline() { return std::chrono::steady_clock::now() + std::chrono::minutes{1}; }

  /// Sets `output` and `ending`. A verdict with no report before it is that of a report in a file,
  /// and is left out.
  void finish(Child& child) {
    output.clear();
    while (const auto line = child.read_line(deadline())) {
      std::size_t verdict = std::string::npos;
      for (const char* word : {"NOTHING TRACED: ", "TRACED: ", "INCOMPLETE: "}) {
        verdict = std::min(verdict, line->find(word));
      }
      if (verdict == std::string::npos || output.find("Trace of ") != std::string::npos) {
        output += *line + '\n';
      } else if (verdict > 0) {
        output += line->substr(0, verdict) + '\n';
      }
    }
    ending = child.ending().value_or("hangs");
  }

  void shell(const std::string& script) {
    Child child = start(script);
    finish(child);
  }

  /// Also sets `summary`, and sets `process` to the first process in the summary.
  void trace(const std::string& steps, const std::string& options = "") {
    shell(R"(exec "$G" trace --format json -o summary.json )" + options + R"( -- "$P" )" + steps);
    read_summary();
  }

  void read_summary() {
    summary = nlohmann::json::parse(read_file(file("summary.json")));
    process = summary["processes"].empty() ? nlohmann::json{} : summary["processes"][0];
  }

  /// Each entry of the summary's `missing` list, as "id: evidence".
  [[nodiscard]] Words missing() const {
    Words gaps;
    for (const auto& gap : summary.at("missing")) {
      gaps.push_back(gap.at("id").get<std::string>() + ": " +
                     gap.at("evidence").get<std::string>());
    }
    return gaps;
  }

  void expect_undisturbed() const {
    EXPECT_EQ(ending, "exited with status 0");
    EXPECT_EQ(output, "");
  }

  void expect_whole(int kernels) const {
    expect_undisturbed();
    EXPECT_THAT(missing(), testing::IsEmpty());
    EXPECT_EQ(process.at("kernels"), kernels);
  }

  Scratch scratch;
  Variables environment{{"G", built_program("gputime")},
                        {"P", built_program("synthetic-program")},
                        {"HERE", scratch.path()},
                        {"TMPDIR", temporary()},
                        {"GPUTIME_CUPTI", built_program("libsynthetic_cupti.so")}};
  /// Standard output and standard error together.
  std::string output;
  std::string ending;
  nlohmann::json summary;
  nlohmann::json process;
};

}  // namespace gputime::test
