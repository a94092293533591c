// Real traces, changed to imitate other healthy machines.

#include <sstream>

#include "core/files.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {
namespace {

/// The trace, with the stamps of its kernels and transfers rounded down to the step.
std::string with_gpu_step(const std::string& trace, std::int64_t step_ns) {
  std::istringstream lines{trace};
  std::ostringstream changed;
  for (std::string line; std::getline(lines, line); changed << '\n') {
    if (line.starts_with("kernel ") || line.starts_with("transfer ")) {
      std::istringstream fields{line};
      std::array<std::string, 3> head;
      std::int64_t start = 0;
      std::int64_t end = 0;
      fields >> head[0] >> head[1] >> head[2] >> start >> end;
      changed << head[0] << ' ' << head[1] << ' ' << head[2] << ' ' << start - start % step_ns
              << ' ' << end - end % step_ns << fields.rdbuf();
    } else {
      changed << line;
    }
  }
  return changed.str();
}

class ImitatedExample : public testing::TestWithParam<Example> {};

TEST_P(ImitatedExample, KeepsItsFindingsUnderACoarseClock) {
  const std::string real =
      read_file(source_path("ctest/recordings/traces") / (GetParam().name + ".trace"));
  const Scratch scratch;
  for (const std::int64_t step_ns : {1024, 2048}) {
    const Finished run = run_gputime({"trace", "--format", "json", "--read",
                                      scratch.write("coarse.trace", with_gpu_step(real, step_ns))});
    ASSERT_EQ(run.code, 0) << run.output;
    expect_summary_of(GetParam(), nlohmann::json::parse(run.output));
  }
}

INSTANTIATE_TEST_SUITE_P(Five, ImitatedExample, five_examples(),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace gputime::test
