// Tests on the traces of the programs in examples/cases, which were recorded on a real GPU.

#include "tests/support/examples.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string explained(const std::string& example, const std::string& format) {
  const Finished run = run_gputime({"trace", "--format", format, "--read",
                                    source_path("ctest/recordings/traces") / (example + ".trace")});
  EXPECT_EQ(run.code, 0) << run.output;
  return run.output;
}

nlohmann::json summary_of(const std::string& example) {
  return nlohmann::json::parse(explained(example, "json"));
}

std::string top_finding(const std::string& example) {
  return summary_of(example).at("findings").at(0).dump();
}

class RecordedExample : public testing::TestWithParam<Example> {};

TEST_P(RecordedExample, GetsItsFindings) {
  expect_summary_of(GetParam(), summary_of(GetParam().name));
}

TEST_P(RecordedExample, HasEachKernelOnItsTimeline) {
  const auto events = nlohmann::json::parse(explained(GetParam().name, "chrome")).at("traceEvents");
  EXPECT_EQ(std::ranges::count_if(
                events, [](const auto& event) { return event.value("cat", "") == "kernel"; }),
            GetParam().kernels);
}

INSTANTIATE_TEST_SUITE_P(Five, RecordedExample, five_examples(),
                         [](const auto& each) { return each.param.name; });

TEST(RecordedExamples, NameTheirCauses) {
  EXPECT_THAT(top_finding("three_timers"),
              HasSubstr("attention was launched only once while profiling"));
  EXPECT_THAT(top_finding("slow_allocation"),
              AllOf(HasSubstr("of cudaMemcpy is waiting"),
                    HasSubstr("lattice_serial, which ran on one thread")));
  EXPECT_THAT(top_finding("slow_first_call"),
              AllOf(HasSubstr("on profiler start-up"), HasSubstr("was no slower")));
  EXPECT_THAT(top_finding("api_calls"), AllOf(HasSubstr("of cudaMalloc is context creation"),
                                              HasSubstr("of cudaDeviceReset is teardown")));
}

TEST(RecordedExamples, AColdLaunchIsNotPutDownToTheProfiler) {
  EXPECT_THAT(summary_of("closure_or_argument").at("notes").dump(),
              AllOf(HasSubstr("on module loading"), testing::Not(HasSubstr("inferred"))));
}

}  // namespace
}  // namespace gputime::test
