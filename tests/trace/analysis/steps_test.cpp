#include <gmock/gmock.h>

#include <random>

#include "tests/trace/analysis/synthetic.hpp"
#include "trace/output/trace_report.hpp"

namespace gputime::test {
namespace {

using testing::HasSubstr;

/// Launches a kernel of 100 µs for each letter.
void launch_letters(SyntheticProgram& program, std::string_view letters) {
  for (const char letter : letters) {
    program.launch(std::string{letter}, 100);
  }
}

trace::LoopSteps steps_in(const SyntheticProgram& program) {
  return Analysis(program).profile.steps.value_or(trace::LoopSteps{});
}

TEST(SyntheticSteps, TheOutermostLoopIsFoundFromTheLaunchesAlone) {
  for (const std::string_view step : {"a", "ab", "aabb", "abacab", "aaaaaaaaaabbbbbbbbbb",
                                      "eabcabcabcabcabcabclo", "abaabbaaabbb"}) {
    SyntheticProgram program;
    launch_letters(program, "xyx");
    repeat(30, [&] { launch_letters(program, step); });
    launch_letters(program, "z");
    const trace::LoopSteps steps = steps_in(program);
    EXPECT_FALSE(steps.from_ranges);
    EXPECT_EQ(steps.count, 30) << step;
    EXPECT_NEAR(us(steps.mean.total()), 101 * static_cast<double>(step.size()), 1) << step;
  }
}

TEST(SyntheticSteps, LaunchesInNoOrderHaveNoSteps) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random{seed};
    SyntheticProgram program;
    repeat(600, [&] { program.launch(fmt::format("kernel_{}", random() % 12), 100); });
    EXPECT_EQ(steps_in(program).count, 0) << seed;
  }
  SyntheticProgram program;
  launch_letters(program, "abcdefg");
  EXPECT_THAT(text_of(trace::trace_report(Analysis(program).traced).document(), {}),
              HasSubstr("Steps\n  None:"));
}

TEST(SyntheticSteps, ALibrarysRangeAndALayersRangeAreNoSteps) {
  for (const char* inner : {"NCCL:ncclAllReduce", "cuBLAS:gemm", "attention"}) {
    SyntheticProgram program;
    repeat(10, [&] {
      launch_letters(program, "e");
      repeat(6, [&] { program.range(inner, [&] { launch_letters(program, "ab"); }); });
      launch_letters(program, "o");
    });
    EXPECT_EQ(steps_in(program).count, 10) << inner;
  }
}

TEST(SyntheticSteps, TheMeanLeadsAndHoldsTheRareStalls) {
  SyntheticProgram program;
  for (int step = 0; step < 40; ++step) {
    program.range("step", [&] {
      program.now += step % 4 == 1 ? 40'000 : 0;
      program.launch("work", 10'000);
      program.wait();
    });
  }
  const std::string text = text_of(trace::trace_report(Analysis(program).traced).document(), {});
  EXPECT_THAT(text, HasSubstr("The mean step takes 20.0 ms, and the GPU is busy for 50.0% of it.\n "
                              " The median step takes 10.0 ms"));
  EXPECT_LT(text.find("The mean step"), text.find("Account of"));
  EXPECT_THAT(text, HasSubstr("TRACED: The GPU is idle for 400 ms"));
}

TEST(SyntheticSteps, TheLastLineOfABusyGpuNamesItsLargestKernel) {
  SyntheticProgram program;
  repeat(20, [&] { launch_letters(program, "aaab"); });
  EXPECT_THAT(
      trace::trace_report(Analysis(program).traced).document().summary,
      testing::MatchesRegex("no finding; the GPU is busy for .*, and of its work a takes 75.0%"));
}

}  // namespace
}  // namespace gputime::test
