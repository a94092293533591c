#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <string>
#include <vector>

/// What the traces of examples/cases must show, whether live or recorded.
namespace gputime::test {

struct Example {
  std::string name;
  std::string from_start;
  std::size_t kernels;
  std::vector<std::string> findings;

  friend std::ostream& operator<<(std::ostream& out, const Example& example) {
    return out << example.name;
  }
};

[[nodiscard]] inline auto five_examples() {
  return testing::Values(Example{"three_timers", "off", 1, {"profiler_cost"}},
                         Example{"slow_allocation", "on", 1, {"wait"}},
                         Example{"slow_first_call", "off", 4, {"first_launch"}},
                         Example{"api_calls", "on", 2000, {"context", "stream_churn"}},
                         Example{"closure_or_argument", "on", 2002, {}});
}

/// Of a summary's `missing`, `findings` or `notes`.
[[nodiscard]] inline std::vector<std::string> ids_in(const nlohmann::json& findings) {
  std::vector<std::string> ids;
  for (const auto& finding : findings) {
    ids.push_back(finding.at("id"));
  }
  return ids;
}

inline void expect_summary_of(const Example& example, const nlohmann::json& summary) {
  EXPECT_THAT(summary.at("missing"), testing::IsEmpty());
  EXPECT_EQ(summary.at("processes").at(0).at("kernels"), example.kernels);
  EXPECT_EQ(ids_in(summary.at("findings")), example.findings)
      << summary.at("findings").dump(1) << summary.at("notes").dump(1);
}

}  // namespace gputime::test
