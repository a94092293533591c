#include <gmock/gmock.h>

#include <random>

#include "tests/trace/analysis/training_loop.hpp"

namespace gputime::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using trace::AccountPart;

/// The truth of a planted cause is how much longer it makes the program. The size must be within
/// the 10% that `benchmarks/run.py causes` asks for on a GPU.
void expect_on_top(const SyntheticProgram& planted, const SyntheticProgram& twin,
                   std::string_view id, AccountPart part, double twins_idle_us = 0) {
  EXPECT_THAT(ids(Analysis(twin).findings.warnings), IsEmpty());
  const Analysis analysis(planted);
  ASSERT_THAT(ids(analysis.findings.warnings), ElementsAre(id));
  const trace::Finding& top = analysis.findings.warnings[0];
  EXPECT_EQ(top.part, part);
  const double truth = planted.now - twin.now + twins_idle_us;
  EXPECT_NEAR(us(top.explained), truth, truth / 10) << top.headline;
}

TEST(SyntheticAccount, EachMomentGoesToOnePart) {
  SyntheticProgram program;
  program.context_call("created", "cudaSetDevice_v3020", 999.9);
  program.launch("kernel", 3000, 9);
  program.wait();
  program.now += 2000 - 0.1;
  program.call("cudaMalloc_v3020", 700);
  program.call("cudaGetDeviceProperties_v3020", 900);
  const double start = program.now;
  program.transfer("HtoD", program.call("cudaMemcpy_v3020", 400), start, 400);
  program.now += 5000;
  program.call("cudaFree_v3020", 100);

  const trace::PartTimes parts = Analysis(program).profile.account.whole;
  EXPECT_NEAR(us(parts[AccountPart::start_up]), 1000 + 10 + 5100, 1);
  EXPECT_NEAR(us(parts[AccountPart::computing]), 3000, 1e-6);
  EXPECT_NEAR(us(parts[AccountPart::syncing]), 3, 1e-6);
  EXPECT_NEAR(us(parts[AccountPart::outside_cuda]), 2000, 1);
  EXPECT_NEAR(us(parts[AccountPart::allocating]), 700, 1e-6);
  EXPECT_NEAR(us(parts[AccountPart::other_calls]), 900, 1e-6);
  EXPECT_NEAR(us(parts[AccountPart::copying]), 400, 1e-6);
  EXPECT_NEAR(us(parts.total()), program.now - 1.1, 1e-6);
}

TEST(SyntheticAccount, AddsUpWhateverTheProgramDoes) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random{seed};
    const auto length = [&] { return 1 + static_cast<double>(random() % (1U << random() % 13)); };
    SyntheticProgram program;
    double end = 0;
    const std::vector<std::function<void()>> actions{
        [&] { program.launch("kernel", length(), length()); },
        [&] { program.item(); },
        [&] { program.copy("HtoD"); },
        [&] { program.call("cudaMalloc_v3020", length()); },
        [&] { program.call("cuModuleLoadData", length()); },
        [&] { program.now += length(); },
        [&] { program.thread = program.stream = 7 + static_cast<int>(random() % 3); }};
    program.start_up();
    repeat(100, [&] { actions[random() % actions.size()](); });
    for (program.stream = 1; program.stream < 10; ++program.stream) {
      program.wait();
      end = program.now - 0.1;
    }
    const Analysis analysis(program);
    const trace::PartTimes& parts = analysis.profile.account.whole;
    EXPECT_NEAR(us(parts.total()), end - 1, 1e-3) << seed;
    EXPECT_NEAR(us(parts[AccountPart::computing] + parts[AccountPart::copying]),
                us(analysis.profile.gpu_busy), 1e-3)
        << seed;
  }
}

TEST(SyntheticAccount, LeavesOutPausesAndKeepsLullsAtTheEdgesOfARecording) {
  SyntheticProgram program(false);
  repeat(2, [&] {
    program.now += 1e6;
    program.resume();
    program.now += 20'000;
    program.launch("kernel", 1000);
    program.wait();
    program.now += 10'000;
    program.pause();
  });
  const trace::PartTimes parts = Analysis(program).profile.account.whole;
  EXPECT_NEAR(us(parts[AccountPart::outside_cuda]), 60'000, 1);
  EXPECT_NEAR(us(parts.total()), 2 * (31'000 + 12.2), 1);
}

TEST(SyntheticAccount, AHealthyTrainingLoopGetsNoFinding) {
  for (const bool logs_loss : {false, true}) {
    SyntheticTraining training{.names_operators = logs_loss};
    if (logs_loss) {
      training.before_step = [](SyntheticProgram& program, int) { program.copy("HtoD"); };
      training.after_step = [](SyntheticProgram& program) { program.item(); };
    }
    const Analysis analysis(training.run());
    EXPECT_THAT(ids(analysis.findings.warnings), IsEmpty());
    EXPECT_THAT(ids(analysis.findings.notes), testing::Contains("range_ends_early"));
    const trace::TimeAccount& account = analysis.profile.account;
    EXPECT_GT(account.steady[AccountPart::computing] / account.steady.total(), 0.95);
    EXPECT_NEAR(us(account.whole[AccountPart::loading]), 60'000, 1);
  }
}

TEST(SyntheticAccount, ASlowLoaderIsHostWorkInItsRange) {
  const SyntheticTraining twin{.after_step = [](SyntheticProgram& program) { program.item(); }};
  SyntheticTraining planted = twin;
  planted.before_step = [](SyntheticProgram& program, int) {
    program.range("load", [&] { program.now += SyntheticTraining::step_us; });
  };
  expect_on_top(planted.run(), twin.run(), "host_work", AccountPart::outside_cuda);
  EXPECT_THAT(Analysis(planted.run()).findings.warnings.at(0).evidence,
              HasSubstr("in the range \"load\", after cudaStreamSynchronize and before "
                        "cudaLaunchKernel: 39 times"));
}

TEST(SyntheticAccount, AKernelThatIsNewInALaterStepHidesNoStallsBeforeIt) {
  const auto loop = [](double load_us) {
    return SyntheticTraining{.before_step =
                                 [load_us](SyntheticProgram& program, int step) {
                                   program.now += load_us;
                                   if (step == 7) {
                                     program.launch("log", 5);
                                   }
                                 },
                             .after_step = [](SyntheticProgram& program) { program.item(); }}
        .run();
  };
  expect_on_top(loop(8000), loop(0), "host_work", AccountPart::outside_cuda);
}

TEST(SyntheticAccount, AnUploadBeforeTheFirstKernelIsAFindingIfItDwarfsTheWork) {
  for (const auto& [kernel_us, warns] : {std::pair{20e3, true}, {500e3, false}}) {
    SyntheticProgram program;
    program.start_up();
    const double start = program.now;
    program.transfer("HtoD", program.call("cudaMemcpy_v3020", 100'000), start, 100'000, 1U << 30U,
                     trace::CopyMemory::pageable);
    program.launch("solve", kernel_us);
    const Analysis analysis(program);
    EXPECT_EQ(us(with_id(warns ? analysis.findings.warnings : analysis.findings.notes, "copies")
                     .explained),
              100'000);
  }
}

TEST(SyntheticAccount, ALoaderThatTheGpuDoesNotWaitForIsNoFinding) {
  const SyntheticTraining training{.before_step = [](SyntheticProgram& program, int) {
    program.now += 0.9 * SyntheticTraining::step_us;
  }};
  EXPECT_THAT(ids(Analysis(training.run()).findings.warnings), IsEmpty());
}

TEST(SyntheticAccount, ASyncAlsoCostsTheLeadThatHidTheLaunchesAfterIt) {
  const auto loop = [](bool reads) {
    SyntheticProgram program;
    repeat(500, [&] {
      repeat(20, [&] { program.launch("tiny", 2); });
      program.launch("large", 300);
      if (reads) {
        program.item();
        program.now += 20;
      }
    });
    program.wait();
    return program;
  };
  // In the twin the GPU still pauses for 1 µs before each queued kernel.
  expect_on_top(loop(true), loop(false), "idle_gpu", AccountPart::syncing, 500 * 21);
}

TEST(SyntheticAccount, LaunchesThatComeLateAreNotPutDownToAnEarlierSync) {
  const auto loop = [](double dispatch) {
    SyntheticProgram program;
    program.launch("set_up", 50'000);
    program.wait();
    repeat(5000, [&] {
      program.now += dispatch;
      program.launch("small", 10);
    });
    program.wait();
    return program;
  };
  expect_on_top(loop(25), loop(0), "idle_gpu", AccountPart::launching);
}

TEST(SyntheticAccount, GapsThatTracingAloneCanCauseAreANote) {
  SyntheticProgram program;
  repeat(5000, [&] { program.launch("tiny", 2, 5); });
  const Analysis analysis(program);
  EXPECT_THAT(ids(analysis.findings.warnings), IsEmpty());
  EXPECT_THAT(with_id(analysis.findings.notes, "idle_gpu").evidence, HasSubstr("Tracing alone"));
}

TEST(SyntheticAccount, ALullBeforeAModuleIsLoadedIsCompilation) {
  const auto loop = [](int compiles_every) {
    SyntheticProgram program;
    program.start_up();
    for (int step = 0; step < 40; ++step) {
      if (step % compiles_every == 0) {
        program.now += step == 0 ? 20'000 : 200'000;
        program.copy("HtoD");
        program.call("cuModuleLoadFatBinary", 400);
        program.call("cuModuleGetFunction", 30);
      }
      program.launch("loop_fusion", 2500);
      program.wait();
    }
    return program;
  };
  expect_on_top(loop(1), loop(99), "compilation", AccountPart::loading);
  EXPECT_THAT(Analysis(loop(1)).findings.warnings.at(0).evidence,
              AllOf(HasSubstr("39 times"), HasSubstr("inferred")));
}

TEST(SyntheticAccount, OneCompilationIsAFindingIfItDwarfsTheWork) {
  for (const auto& [kernel_us, warns] : {std::pair{1e3, true}, {100e3, false}}) {
    SyntheticProgram program;
    program.start_up();
    program.now += 8.4e6;
    program.launch("checker", 50);
    program.call("cuModuleLoadData", 5);
    repeat(100, [&, length = kernel_us] { program.launch("fusion", length); });
    program.wait();
    const Analysis analysis(program);
    EXPECT_EQ(ids(analysis.findings.warnings), std::vector<std::string>(warns, "compilation"));
    EXPECT_NEAR(us(analysis.profile.account.whole[AccountPart::loading]), 8.4e6, 100);
  }
}

TEST(SyntheticAccount, EmptyingTheCacheIsRepeatedAllocation) {
  const SyntheticTraining planted{
      .before_step = [](SyntheticProgram& program,
                        int) { repeat(8, [&] { program.call("cudaMalloc_v3020", 400); }); },
      .after_step =
          [](SyntheticProgram& program) {
            program.wait("cudaFree_v3020");
            repeat(8, [&] { program.call("cudaFree_v3020", 1500); });
          }};
  expect_on_top(planted.run(), SyntheticTraining{}.run(), "allocation", AccountPart::allocating);
}

TEST(SyntheticAccount, DestroyingGraphsIsNoRepeatedAllocation) {
  SyntheticProgram program;
  program.launch("first", 100);
  program.call("cudaMalloc_v3020", 20'000);
  repeat(10, [&] { program.call("cudaGraphDestroy_v10000", 2); });
  program.launch("last", 100);
  const Analysis analysis(program);
  EXPECT_THAT(ids(analysis.findings.notes), testing::Contains("allocation"));
  EXPECT_THAT(ids(analysis.findings.warnings), testing::Not(testing::Contains("allocation")));
}

TEST(SyntheticAccount, ALaunchWaitsOnAFullQueueBehindAKernelOnOneThread) {
  for (const char* shape : {SyntheticProgram::one_thread, SyntheticProgram::wide}) {
    SyntheticProgram program;
    program.start_up();
    const double start = program.now;
    program.launch("serial", 555'000, 8, shape);
    repeat(1020, [&] { program.launch("small", 20, 5); });
    // The launch returns when a few of the queued kernels have run too.
    program.launch("small", 20, start + 555'200 - program.now);
    repeat(5000, [&] { program.launch("small", 20, 5); });
    const Analysis analysis(program);
    if (shape == SyntheticProgram::wide) {
      EXPECT_THAT(ids(analysis.findings.warnings), IsEmpty());
      continue;
    }
    ASSERT_THAT(ids(analysis.findings.warnings), ElementsAre("wait"));
    EXPECT_THAT(
        analysis.findings.warnings[0].headline,
        AllOf(HasSubstr("550 ms of cudaLaunchKernel"), HasSubstr("serial, which ran on one")));
    EXPECT_THAT(analysis.findings.warnings[0].evidence, HasSubstr("room in the launch queue"));
  }
}

TEST(SyntheticAccount, AKernelOnOneThreadIsAFindingEvenIfNoCallWaits) {
  SyntheticProgram program;
  program.start_up();
  program.launch("serial", 500'000, 8, SyntheticProgram::one_thread);
  repeat(100, [&] { program.launch("wide", 1000); });
  const Analysis analysis(program);
  ASSERT_THAT(ids(analysis.findings.warnings), ElementsAre("one_thread"));
  EXPECT_EQ(us(analysis.findings.warnings[0].explained), 500'000);
}

TEST(SyntheticAccount, SmallLossesThatAddUpAreNotPassedInSilence) {
  SyntheticProgram program;
  repeat(50, [&] {
    program.launch("work", 10'000);
    program.wait();
    program.now += 1200;
    program.call("cudaMalloc_v3020", 1000);
    program.call("cudaGetDeviceProperties_v3020", 1000);
  });
  program.launch("work", 10'000);
  const Analysis analysis(program);
  const trace::PartTimes& parts = analysis.profile.account.whole;
  ASSERT_LT(parts[AccountPart::outside_cuda], parts.total() / 10);
  EXPECT_THAT(ids(analysis.findings.warnings), ElementsAre("host_work"));
}

TEST(SyntheticAccount, SlowCallsAreNamed) {
  SyntheticProgram program;
  repeat(20, [&] {
    program.call("cudaGetDeviceProperties_v3020", 2000);
    program.launch("work", 100);
  });
  const trace::Finding top = Analysis(program).findings.warnings.at(0);
  EXPECT_EQ(top.id, "slow_calls");
  EXPECT_THAT(top.evidence, HasSubstr("20 calls of cudaGetDeviceProperties"));
}

TEST(SyntheticAccount, WorkThatWaitsForUntracedEarlierWorkIsNoFinding) {
  SyntheticProgram program(false);
  program.resume();
  program.kernel("first", program.call("cudaLaunchKernel_v7000", 8), 200'000, 1000);
  EXPECT_THAT(ids(Analysis(program).findings.warnings), IsEmpty());
}

TEST(SyntheticAccount, ACallThatWaitsForUntracedEarlierWorkIsNoFinding) {
  for (const bool copies : {false, true}) {
    SyntheticProgram program;
    const int correlation =
        program.call(copies ? "cudaMemcpy_v3020" : "cudaDeviceSynchronize_v3020", 200'000);
    if (copies) {
      program.transfer("HtoD", correlation, program.now - 2, 1);
    }
    repeat(100, [&] { program.launch("work", 1000); });
    const Analysis analysis(program);
    EXPECT_THAT(ids(analysis.findings.warnings), IsEmpty());
    // The part also has the GPU's pause of 1 µs before each kernel.
    EXPECT_NEAR(us(with_id(analysis.findings.notes, "late_start").explained), 200'000, 200);
  }
}

TEST(SyntheticAccount, ASyncThatWaitsForAHostFunctionIsNotBlamed) {
  SyntheticProgram program;
  repeat(20, [&] {
    program.launch("work", 1000);
    program.call("cudaLaunchHostFunc_v10000", 5);
    program.call("cudaStreamSynchronize_v3020", 11'000);
  });
  const Analysis analysis(program);
  ASSERT_THAT(ids(analysis.findings.warnings), ElementsAre("late_start"));
  EXPECT_THAT(analysis.findings.warnings[0].remedy, HasSubstr("a host function"));
}

TEST(SyntheticAccount, SlowCopiesShowTheirRateAndKindOfMemory) {
  for (const char* direction : {"DtoH", "DtoD"}) {
    SyntheticProgram program;
    const bool to_host = direction == std::string_view{"DtoH"};
    repeat(4, [&] {
      const double start = program.now;
      program.transfer(direction, program.call("cudaMemcpy_v3020", 100'010), start + 5, 100'000,
                       240'000'000, to_host ? trace::CopyMemory::pageable : trace::CopyMemory{});
    });
    const Analysis analysis(program);
    EXPECT_THAT(
        with_id(to_host ? analysis.findings.warnings : analysis.findings.notes, "copies").evidence,
        HasSubstr(to_host ? "with pageable memory moved 915.5 MiB in 400 ms, at 2.4 GB/s"
                          : "[memcpy DtoD] moved"));
  }
}

}  // namespace
}  // namespace gputime::test
