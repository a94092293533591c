#include <gmock/gmock.h>

#include "tests/trace/analysis/synthetic.hpp"

namespace gputime::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST(SyntheticFindings, AWellBehavedProgramGetsNoWarning) {
  SyntheticProgram program;
  program.start_up();
  program.copy("HtoD");
  program.cost("loading", 10, 300);
  program.launch("fill", 30, 2000);
  program.range("loop", [&] {
    repeat(1000, [&] { program.launch("fill", 30); });
    program.copy("DtoH");
  });
  program.context_call("destroyed", "cudaDeviceReset_v3020", 80'000);

  const Analysis analysis(program);
  EXPECT_THAT(ids(analysis.findings.warnings), IsEmpty());
  EXPECT_THAT(ids(analysis.findings.missing), IsEmpty());
  EXPECT_THAT(ids(analysis.findings.notes),
              ElementsAre("context", "wait", "first_launch", "profiler_cost"));
}

TEST(SyntheticFindings, ContextCreationRanksBeforeStreamChurn) {
  SyntheticProgram program;
  program.context_call("created", "cudaMalloc_v3020", 135'000);
  program.call("cudaMalloc_v3020", 6);
  repeat(2000, [&] {
    program.call("cudaStreamCreate_v3020", 15);
    program.call("cudaEventCreate_v3020", 1);
    program.launch("tiny", 6);
  });
  program.context_call("destroyed", "cudaDeviceReset_v3020", 79'000);

  const Analysis analysis(program);
  const auto& found = analysis.findings.warnings;
  ASSERT_THAT(ids(found), ElementsAre("context", "stream_churn"));
  EXPECT_EQ(
      found[0].headline,
      "135 ms of cudaMalloc is context creation, and 79.0 ms of cudaDeviceReset is teardown.");
  EXPECT_THAT(found[0].evidence, HasSubstr("That call created the CUDA context"));
  EXPECT_THAT(found[1].headline, HasSubstr("while streams and events are created for each launch"));
}

TEST(SyntheticFindings, TheWaitInAResetIsNotTeardown) {
  SyntheticProgram program;
  program.launch("long", 500'000);
  program.context_call("destroyed", "cudaDeviceReset_v3020", 580'000);
  const Analysis analysis(program);
  const auto& notes = analysis.findings.notes;
  ASSERT_THAT(ids(notes), ElementsAre("wait", "context", "profiler_cost"));
  EXPECT_NEAR(us(notes[1].explained), 80'000, 2);
}

TEST(SyntheticFindings, APoolOfStreamsIsNoChurn) {
  SyntheticProgram program;
  repeat(128, [&] { program.call("cudaStreamCreateWithPriority_v5050", 100); });
  repeat(100, [&] {
    program.call("cudaEventCreate_v3020", 0.6);
    program.launch("step", 20);
  });
  EXPECT_THAT(ids(Analysis(program).findings.warnings), IsEmpty());
}

TEST(SyntheticFindings, ACopyWaitsForAKernelOnOneThread) {
  SyntheticProgram program;
  program.start_up();
  program.copy("HtoD");
  program.launch("lattice(float*)", 1e6, 8, SyntheticProgram::one_thread);
  program.call("cudaMalloc_v3020", 6);
  program.copy("HtoD");

  const Analysis analysis(program);
  ASSERT_THAT(ids(analysis.findings.warnings), ElementsAre("wait"));
  EXPECT_EQ(
      analysis.findings.warnings[0].headline,
      "1.00 s of cudaMemcpy is waiting for the earlier kernel lattice, which ran on one thread.");
}

TEST(SyntheticFindings, AWaitWarnsUnlessTheCallIsMeantToWait) {
  for (const auto& [function, warns] : {std::pair{"cudaDeviceSynchronize_v3020", false},
                                        {"cudaFree_v3020", true},
                                        {"cudaMalloc_v3020", true}}) {
    SyntheticProgram program;
    program.launch("wide", 50'000);
    program.wait(function);
    const Analysis analysis(program);
    EXPECT_THAT(ids(warns ? analysis.findings.warnings : analysis.findings.notes), Contains("wait"))
        << function;
  }
}

TEST(SyntheticFindings, ACallThatOnlyOverlapsWorkDidNotWaitForIt) {
  SyntheticProgram program;
  repeat(100, [&] { program.launch("step", 100); });
  program.call("cudaMalloc_v3020", 9000);
  const Analysis analysis(program);
  EXPECT_THAT(ids(analysis.findings.warnings), IsEmpty());
  EXPECT_THAT(ids(analysis.findings.notes), Not(Contains("wait")));
}

TEST(SyntheticFindings, AKernelOnAnotherStreamIsNotBlamedForAWait) {
  SyntheticProgram program;
  program.launch("bystander", 40'000, 8, SyntheticProgram::one_thread);
  program.stream = 2;
  program.launch("awaited", 50'000);
  program.wait();
  const Analysis analysis(program);
  EXPECT_THAT(ids(analysis.findings.warnings), IsEmpty());
  EXPECT_THAT(analysis.findings.notes.at(0).headline, HasSubstr("kernel awaited."));
}

TEST(SyntheticFindings, TheCausesOfAFirstLaunchAreToldApart) {
  for (const auto& [kind, words] : {std::pair{"jit", "JIT compilation"},
                                    {"profiler", "profiler start-up"},
                                    {"loading", "module loading"}}) {
    SyntheticProgram program;
    program.launch("opener", 100);
    program.cost("loading", 1, 5200);
    program.cost(kind, 100, 5000);
    program.launch("norm", 160, 5300);
    program.launch("norm", 158);
    program.wait();

    const Analysis analysis(program);
    ASSERT_THAT(ids(analysis.findings.warnings), ElementsAre("first_launch")) << kind;
    const trace::Finding& found = analysis.findings.warnings[0];
    EXPECT_THAT(found.headline,
                testing::AllOf(HasSubstr("launch of norm spent"), HasSubstr(words)));
    EXPECT_THAT(found.evidence,
                HasSubstr("about as fast: it ran for 160 µs the first time and 158 µs later"));
    EXPECT_NEAR(us(found.explained), 5300 - 8, 1e-6);
  }
}

TEST(SyntheticFindings, TheRestOfALaunchThatLoadsIsNotPutDownToTheProfiler) {
  SyntheticProgram program;
  for (const char* kernel : {"first", "second"}) {
    program.cost("loading", 70, 40);
    program.launch(kernel, 16, 158);
    program.launch(kernel, 16);
  }
  EXPECT_EQ(Analysis(program).findings.warnings.at(0).headline,
            "2 first uses of kernels or modules spent 300 µs on module loading.");
}

TEST(SyntheticFindings, AKernelThatQueuesBehindUntracedWorkDidNotLoadThatLong) {
  SyntheticProgram program;
  program.launch("opener", 10);
  program.cost("loading", 10, 30);
  const int launch = program.call("cudaLaunchKernel_v7000", 90);
  program.kernel("cold", launch, program.now + 8000, 10);
  program.wait();
  EXPECT_THAT(ids(Analysis(program).findings.warnings), ElementsAre("late_start"));
}

TEST(SyntheticFindings, AProfiledLoopIsNotWarnedOfItsFirstLaunch) {
  SyntheticProgram program;
  program.launch("warm", 12, 54);
  repeat(19, [&] { program.launch("warm", 12); });
  program.wait();
  EXPECT_THAT(ids(Analysis(program).findings.warnings), IsEmpty());
}

TEST(SyntheticFindings, LoadingCallsBeforeALaunchBelongToIt) {
  SyntheticProgram program;
  program.call("cuLibraryLoadData", 900);
  program.call("cuLibraryGetKernel", 100);
  program.launch("cold", 400);
  program.launch("cold", 100);
  const Analysis analysis(program);
  const trace::Finding& found = analysis.findings.warnings.at(0);
  EXPECT_EQ(found.headline, "The first launch of cold spent 1.00 ms on module loading.");
  EXPECT_THAT(found.evidence, HasSubstr("cuLibraryLoadData took 900 µs"));
  EXPECT_THAT(found.evidence, HasSubstr("slower too"));
}

TEST(SyntheticFindings, AProfilersStartIsASingleShotOnlyWithoutASecondLaunch) {
  for (const int launches : {1, 2}) {
    SyntheticProgram program(false);
    program.now = 500'000;
    program.resume();
    program.launch("warm", 160, 2000);
    repeat(launches - 1, [&] { program.launch("warm", 160); });
    program.wait();
    program.pause();

    const Analysis analysis(program);
    ASSERT_THAT(ids(analysis.findings.warnings),
                ElementsAre(launches == 1 ? "profiler_cost" : "first_launch"));
    EXPECT_THAT(analysis.findings.warnings[0].evidence, HasSubstr("is inferred"));
  }
}

TEST(SyntheticFindings, EachOfManySingleShotsHasTheProfilersStartUp) {
  SyntheticProgram program(false);
  repeat(10, [&] {
    program.resume();
    program.launch("warm", 60, 310);
    program.wait();
    program.pause();
    program.now += 1e6;
  });
  const Analysis analysis(program);
  ASSERT_THAT(ids(analysis.findings.warnings), ElementsAre("profiler_cost"));
  EXPECT_NEAR(us(analysis.findings.warnings[0].explained), 3000, 1e-6);
}

TEST(SyntheticFindings, ABlockingLaunchIsNotTheProfilersCost) {
  SyntheticProgram program;
  const double start = program.now;
  program.kernel("long", program.call("cudaLaunchKernel_v7000", 5010), start + 5, 5000);
  EXPECT_THAT(ids(Analysis(program).findings.warnings), IsEmpty());
}

TEST(SyntheticFindings, TheGpuIdlesBetweenTinyKernelsThatComeLate) {
  SyntheticProgram program;
  repeat(1000, [&] { program.launch("tiny", 2, 20); });
  const Analysis analysis(program);
  ASSERT_THAT(ids(analysis.findings.warnings), ElementsAre("idle_gpu"));
  EXPECT_NEAR(us(analysis.findings.warnings[0].explained), 21 + 999 * (20.1 - 2), 1);
}

TEST(SyntheticFindings, TinyKernelsOfAGraphDoNotIdle) {
  SyntheticProgram program;
  const int graph = program.call("cudaGraphLaunch_v10000", 20);
  for (int node = 0; node < 1000; ++node) {
    program.kernel("tiny", graph, program.now + node * 6, 2);
  }
  EXPECT_THAT(ids(Analysis(program).findings.warnings), IsEmpty());
}

TEST(SyntheticFindings, ARangeEndsEarlyUnlessItWaits) {
  for (const bool waits : {false, true}) {
    SyntheticProgram program;
    program.range("step", [&] {
      program.launch("long", 5000);
      if (waits) {
        program.wait();
      }
    });
    program.wait();
    EXPECT_EQ(ids(Analysis(program).findings.warnings),
              std::vector<std::string>(waits ? 0 : 1, "range_ends_early"));
  }
}

TEST(SyntheticFindings, ACopyBesideOtherWorkDidNotWaitForIt) {
  SyntheticProgram program;
  repeat(20, [&] {
    program.stream = 1;
    program.launch("gemm", 7950);
    const double start = program.now;
    program.stream = 2;
    program.transfer("HtoD", program.call("cudaMemcpyAsync_v3020", 8000), start + 10, 7980);
  });
  EXPECT_THAT(ids(Analysis(program).findings.warnings), IsEmpty());
}

TEST(SyntheticFindings, ACallThatFindsTheQueueFullIsMeantToWait) {
  SyntheticProgram program;
  program.launch("gemm", 50'000);
  program.launch("gemm", 50'000);
  program.call("cudaEventRecord_v3020", 50'000);
  const Analysis analysis(program);
  EXPECT_THAT(ids(analysis.findings.warnings), IsEmpty());
  EXPECT_THAT(ids(analysis.findings.notes), Contains("wait"));
}

TEST(SyntheticFindings, AWaitForManyKernelsIsOneFindingOnAllOfThem) {
  SyntheticProgram program;
  for (int layer = 0; layer < 15; ++layer) {
    program.launch(fmt::format("layer{}", layer), 20'000);
  }
  program.wait("cudaFree_v3020");
  EXPECT_THAT(Analysis(program).findings.warnings.at(0).headline,
              HasSubstr("300 ms of cudaFree is waiting for the 15 kernels that were queued"));
}

TEST(SyntheticFindings, AWaitIsFollowedAcrossStreams) {
  SyntheticProgram program;
  program.launch("lattice", 1e6, 8, SyntheticProgram::one_thread);
  program.stream = 2;
  program.kernel("follower", program.call("cudaLaunchKernel_v7000", 8), 1e6 + 12, 5);
  program.copy("HtoD");
  EXPECT_THAT(Analysis(program).findings.warnings.at(0).headline,
              HasSubstr("kernel lattice, which"));
}

TEST(SyntheticFindings, WhatSeveralThreadsWaitForCountsOnce) {
  SyntheticProgram program;
  program.launch("long", 100'000);
  for (program.thread = 10; program.thread < 18; ++program.thread) {
    program.now = 20;
    program.wait();
  }
  EXPECT_NEAR(us(Analysis(program).findings.notes.at(0).explained), 100'000, 20);
}

TEST(SyntheticFindings, JitIsFoundInWhicheverCallHoldsIt) {
  SyntheticProgram program;
  program.line("cost jit 0 2000 5000002000");
  program.context_call("created", "cudaMalloc_v3020", 5'135'000);
  program.call("cuCtxGetCurrent", 1);
  program.launch("compiled", 100);
  const Analysis analysis(program);
  ASSERT_THAT(ids(analysis.findings.warnings), ElementsAre("first_launch"));
  EXPECT_THAT(analysis.findings.warnings[0].headline, HasSubstr("5.00 s on JIT compilation"));
  EXPECT_EQ(analysis.findings.notes.at(0).headline, "135 ms of cudaMalloc is context creation.");
}

TEST(SyntheticFindings, AProfilersStartMayDelayTheKernelAndNotTheCall) {
  SyntheticProgram program;
  const int launch = program.call("cudaLaunchKernel_v7000", 10);
  program.kernel("warm", launch, program.now + 1920, 160);
  program.wait();
  const Analysis analysis(program);
  ASSERT_THAT(ids(analysis.findings.warnings), ElementsAre("profiler_cost"));
  EXPECT_NEAR(us(analysis.findings.warnings[0].explained), 1900, 1);
  EXPECT_THAT(analysis.findings.notes.at(0).evidence, HasSubstr("1.90 ms is inferred"));
}

TEST(SyntheticFindings, ReadingEachResultBackIdlesTheGpu) {
  SyntheticProgram program;
  repeat(1000, [&] {
    program.launch("tiny", 2, 20);
    program.copy("DtoH");
  });
  EXPECT_THAT(ids(Analysis(program).findings.warnings), ElementsAre("idle_gpu"));
}

TEST(SyntheticFindings, RangesThatEndEarlyInALoopAreOneNote) {
  SyntheticProgram program;
  for (int step = 0; step < 50; ++step) {
    program.range(fmt::format("step {}", step), [&] { program.launch("gemm", 5000); });
  }
  program.wait();
  const Analysis analysis(program);
  EXPECT_THAT(ids(analysis.findings.warnings), IsEmpty());
  EXPECT_THAT(with_id(analysis.findings.notes, "range_ends_early").headline,
              HasSubstr("\"step N\""));
}

}  // namespace
}  // namespace gputime::test
