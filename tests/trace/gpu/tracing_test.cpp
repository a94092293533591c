#include "core/files.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/on_gpu.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Words = std::vector<std::string>;

class Traced : public OnGpu {
 protected:
  /// `words` holds gputime's options, followed by the command to trace.
  void trace(Words words, const Environment& environment = {}) {
    const Scratch scratch;
    const std::string file = scratch.path() / "summary.json";
    words.insert(words.begin(), {"trace", "--format", "json", "-o", file});
    finished = run_gputime(words, environment);
    summary = nlohmann::json::parse(read_file(file));
    process = summary.at("processes").at(0);
  }

  void expect_whole(int kernels) const {
    EXPECT_EQ(finished.code, 0) << finished.output;
    EXPECT_THAT(summary.at("missing"), IsEmpty());
    EXPECT_EQ(process.at("kernels"), kernels);
  }

  [[nodiscard]] Words findings() const { return ids_in(summary.at("findings")); }

  std::string program = built_program("traced-program");
  Finished finished;
  nlohmann::json summary;
  nlohmann::json process;
};

class TracedExample : public Traced, public testing::WithParamInterface<Example> {};

TEST_P(TracedExample, GetsItsFindings) {
  trace({"--from-start", GetParam().from_start, "--", built_program("examples") / GetParam().name});
  EXPECT_EQ(finished.code, 0) << finished.output;
  expect_summary_of(GetParam(), summary);
}

INSTANTIATE_TEST_SUITE_P(Five, TracedExample, five_examples(),
                         [](const auto& each) { return each.param.name; });

TEST_F(Traced, EachThreadsWorkIsInItsOwnRange) {
  trace({"--", program, "threads"});
  expect_whole(2000);
  ASSERT_EQ(process["ranges"].size(), 4U);
  for (const auto& range : process["ranges"]) {
    EXPECT_EQ(range["gpu_activities"][0]["calls"], 500);
  }
}

TEST_F(Traced, ChildProcesses) {
  trace({"--", "sh", "-c", R"("$0" hundred & "$0" hundred; wait)", program});
  expect_whole(100);
  EXPECT_EQ(summary["processes"].at(1)["kernels"], 100);
}

TEST_F(Traced, AResetLosesNothing) {
  trace({"--", program, "hundred", "unfinished", "reset", "hundred", "reset", "hundred"});
  expect_whole(301);
}

TEST_F(Traced, ASuddenEndLeavesWhatWasFlushed) {
  for (const char* end : {"crash", "kill"}) {
    trace({"--", program, "hundred", "rest", end});
    EXPECT_THAT(ids_in(summary["missing"]), ElementsAre("partial")) << end;
    EXPECT_EQ(process["kernels"], 100) << end;
  }
}

TEST_F(Traced, ForkedWorkersThatEndByExitLoseNothing) {
  trace({"--", program, "worker", "mark", "worker", "hundred"});
  expect_whole(100);
  ASSERT_EQ(summary["processes"].size(), 3U);
  for (const auto& each : summary["processes"]) {
    EXPECT_EQ(each["kernels"], 100);
  }
}

TEST_F(Traced, ARefusedLaunchIsAFinding) {
  trace({"--", program, "open", "refused", "hundred"});
  expect_whole(100);
  EXPECT_EQ(findings().at(0), "failed_calls");
  EXPECT_EQ(process["failed_calls"].at(0)["calls"], 50);
}

TEST_F(Traced, CopiesTellPageableFromPinnedMemory) {
  trace({"--", program, "open", "copies"});
  expect_whole(0);
  EXPECT_THAT(findings(), Contains("copies"));
  ASSERT_EQ(process["copies"].size(), 2U);
  EXPECT_EQ(process["copies"][0]["host_memory"], "pageable");
  EXPECT_EQ(process["copies"][1]["host_memory"], "pinned");
}

TEST_F(Traced, ALaunchWaitsOnAFullQueueBehindAKernelOnOneThread) {
  trace({"--", program, "open", "hundred", "full_queue"});
  expect_whole(2101);
  ASSERT_THAT(findings(), Contains("wait"));
  EXPECT_THAT(summary["findings"][0]["evidence"].get<std::string>(), HasSubstr("launch queue"));
}

TEST_F(Traced, AFlushDoesNotSpoilACapture) {
  trace({"--", program, "graph"});
  expect_whole(200);
  EXPECT_EQ(process["ranges"][0]["gpu_activities"][0]["calls"], 200);
}

TEST_F(Traced, OnlyWhatIsLaunchedBetweenStartAndStop) {
  trace({"--from-start", "off", "--", program, "hundred", "start", "hundred", "unfinished", "stop",
         "hundred", "look_up", "rest", "start", "hundred", "look_up", "stop", "hundred"});
  expect_whole(201);
  EXPECT_EQ(process["api_calls"].size(), 2U)
      << "only the launches and the syncs: " << process["api_calls"];
}

TEST_F(Traced, PeakMemory) {
  trace({"--", program, "memory"});
  expect_whole(0);
  const auto& peak = process["peak_memory"].at(0);
  EXPECT_EQ(peak["allocated_bytes"], 64 << 20);
  EXPECT_EQ(peak["pool_used_bytes"], 8 << 20);
  EXPECT_GE(peak["pool_reserved_bytes"], 8 << 20);
}

TEST_F(Traced, KernelsOverlapUnlessSerial) {
  trace({"--", program, "overlap"});
  expect_whole(2);
  EXPECT_LT(process["gpu_busy_ns"], 30e6);
  trace({"--serial", "--", program, "overlap"});
  expect_whole(2);
  EXPECT_GT(process["gpu_busy_ns"], 30e6);
}

TEST_F(Traced, AWellBehavedProgramGetsNoWarning) {
  trace({"--", program, "open", "hundred"});
  expect_whole(100);
  EXPECT_THAT(summary["findings"], IsEmpty());
}

TEST_F(Traced, BlockingLaunchesAreNotTheProfilersCost) {
  trace({"--", program, "open", "hundred"}, {{"CUDA_LAUNCH_BLOCKING", "1"}});
  expect_whole(100);
  // On a slow host, the gaps after blocking launches are large enough for a finding of their own.
  EXPECT_THAT(findings(), testing::Each("idle_gpu"));
}

TEST_F(Traced, JitIsToldFromLoading) {
  trace({"--", program, "jit"}, {{"CUDA_CACHE_DISABLE", "1"}});
  expect_whole(2);
  ASSERT_THAT(findings(), ElementsAre("first_launch")) << summary["notes"];
  EXPECT_THAT(summary["findings"][0]["headline"].get<std::string>(), HasSubstr("JIT"));
}

TEST_F(Traced, TheGpuIdlesBetweenTinyKernels) {
  trace({"--", program, "open", "tiny"});
  expect_whole(10'000);
  EXPECT_THAT(findings(), ElementsAre("idle_gpu"));
}

TEST_F(Traced, ARangeEndsBeforeItsWork) {
  trace({"--", program, "early_range"});
  expect_whole(502);
  EXPECT_THAT(findings(), Contains("range_ends_early"));
}

}  // namespace
}  // namespace gputime::test
