// What the account makes of long lulls: compilers, a slow start-up or shutdown, and waiting
// parents.

#include <gmock/gmock.h>

#include "tests/trace/analysis/training_loop.hpp"

namespace gputime::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using trace::AccountPart;

void run_and_wait(SyntheticProgram& program, const char* launch) {
  const int correlation = program.call(launch, 8);
  program.kernel("work", correlation, program.now + 1, 2500);
  program.wait();
}

void upload_batch(SyntheticProgram& program) {
  const double start = program.now;
  program.transfer("HtoD", program.call("cudaMemcpyAsync_v3020", 200), start, 200, 8U << 20U,
                   trace::CopyMemory::pinned);
}

void exit_after(SyntheticProgram& program, double lull_us) {
  program.line(fmt::format("exit {:.0f}", (program.now + lull_us) * 1e3));
}

TEST(SyntheticHostTime, ALibraryLoadEndsACompilationUnlessItIsTheRuntimesOwn) {
  for (const auto& [load, launch, id] :
       {std::tuple{"cuLibraryLoadData", "cuLaunchKernelEx", "compilation"},
        {"cudaLibraryLoadData_v12060", "cudaLaunchKernelExC_v11060", "compilation"},
        {"cuLibraryLoadData", "cudaLaunchKernel_v7000", "host_work"}}) {
    SyntheticProgram program;
    repeat(10, [&, load = load, launch = launch] {
      program.now += 200'000;
      program.call(load, 400);
      program.call("cuLibraryGetKernel", 30);
      run_and_wait(program, launch);
    });
    const Analysis analysis(program);
    ASSERT_THAT(ids(analysis.findings.warnings), ElementsAre(id)) << load << ' ' << launch;
    // The loads and the launches add 0.2% to the lulls.
    EXPECT_NEAR(us(analysis.findings.warnings[0].explained), 2e6, 5000);
  }
}

TEST(SyntheticHostTime, PreparingDataIsNoCompilationThoughAModuleIsLoadedSoonAfter) {
  SyntheticProgram program;
  program.now += 3e6;
  upload_batch(program);
  program.now += 4000;
  program.call("cuModuleLoadData", 400);
  run_and_wait(program, "cuLaunchKernel");
  const Analysis analysis(program);
  EXPECT_THAT(ids(analysis.findings.warnings), ElementsAre("host_work"));
  EXPECT_NEAR(us(analysis.profile.account.whole[AccountPart::loading]), 4400, 1);
}

TEST(SyntheticHostTime, ACompilersRecordOutsideAllCallsMarksALongLullOnly) {
  for (const auto& [lull_us, id] : {std::pair{30e3, "compilation"}, {3e3, "host_work"}}) {
    SyntheticProgram program;
    repeat(10, [&, lull_us = lull_us] {
      program.cost("jit", lull_us - 400, 300);
      program.now += lull_us;
      run_and_wait(program, "cudaLaunchKernel_v7000");
    });
    EXPECT_THAT(ids(Analysis(program).findings.warnings), ElementsAre(id));
  }
}

TEST(SyntheticHostTime, StallsInTheStepsBeforeACompilationAreNotPartOfIt) {
  SyntheticProgram program;
  repeat(50, [&] {
    program.now += 30'000;
    run_and_wait(program, "cuLaunchKernel");
  });
  program.now += 1e6;
  program.call("cuModuleLoadData", 0.5);
  run_and_wait(program, "cuLaunchKernel");
  const Analysis analysis(program);
  EXPECT_THAT(ids(analysis.findings.warnings), ElementsAre("host_work", "compilation"));
  EXPECT_NEAR(us(analysis.profile.account.whole[AccountPart::loading]), 1e6, 1);
}

TEST(SyntheticHostTime, TheTimeAfterTheLastCallCountsAndIsAFindingIfItDwarfsTheWork) {
  const double without_exit = us(Analysis(SyntheticTraining{}.run()).profile.account.whole.total());
  for (const auto& [lull_us, warns] : {std::pair{1e6, false}, {20e6, true}}) {
    SyntheticProgram program = SyntheticTraining{}.run();
    exit_after(program, lull_us);
    const Analysis analysis(program);
    EXPECT_NEAR(us(analysis.profile.account.whole.total()), without_exit + lull_us, 1);
    EXPECT_EQ(ids(analysis.findings.warnings), std::vector<std::string>(warns, "host_work"));
    const trace::Finding found =
        with_id(warns ? analysis.findings.warnings : analysis.findings.notes, "host_work");
    EXPECT_EQ(found.part, AccountPart::start_up);
    EXPECT_THAT(found.evidence, HasSubstr("outside any range, after cudaFree"));
  }
}

TEST(SyntheticHostTime, AFewHealthyStepsAfterALongStartUpGetNoFinding) {
  const SyntheticTraining training{.before_step = [](SyntheticProgram& program, int step) {
    program.now += step == 0 ? 3.5e6 : 0;
  }};
  const Analysis analysis(training.run());
  const trace::TimeAccount& account = analysis.profile.account;
  ASSERT_LT(account.whole[AccountPart::computing], account.whole.total() / 10);
  EXPECT_THAT(ids(analysis.findings.warnings), IsEmpty());
  EXPECT_THAT(with_id(analysis.findings.notes, "host_work").evidence,
              HasSubstr("3.50 s passed in the range \"step N\""));
}

TEST(SyntheticHostTime, TheExitAddsNothingToARecordingThatHasStopped) {
  SyntheticProgram program;
  run_and_wait(program, "cuLaunchKernel");
  program.pause();
  exit_after(program, 20e6);
  EXPECT_NEAR(us(Analysis(program).profile.account.whole.total()), program.now - 1, 1e-3);
}

TEST(SyntheticHostTime, AParentThatWaitsForItsWorkerGetsNoFinding) {
  const std::string worker = SyntheticTraining{}.run().text();
  SyntheticProgram parent;
  run_and_wait(parent, "cuLaunchKernel");
  parent.now += 2e6;
  run_and_wait(parent, "cuLaunchKernel");
  EXPECT_THAT(ids(Analysis(parent).findings.warnings), ElementsAre("host_work"));

  const std::string text = parent.text();
  const trace::Trace both = trace::parse_trace(text.substr(0, text.find("ended ")) +
                                               worker.substr(worker.find("process ")));
  const std::vector<trace::Profile> profiles(both.processes.begin(), both.processes.end());
  const trace::TraceFindings findings = trace::explain(both, profiles);
  EXPECT_THAT(ids(findings.warnings), IsEmpty());
  EXPECT_THAT(with_id(findings.notes, "host_work").remedy, HasSubstr("waits for others"));
}

TEST(SyntheticHostTime, ALibrarysOwnRangeMayEndBeforeItsWork) {
  for (const auto& [name, warns] : {std::pair{"solve", true},
                                    {"TSL:XlaModule:#hlo_module=jit_solve#", false},
                                    {"CCCL:cub::DeviceRadixSort", false}}) {
    SyntheticProgram program;
    program.range(name, [&] { program.launch("work", 50'000); });
    program.wait();
    EXPECT_EQ(ids(Analysis(program).findings.warnings),
              std::vector<std::string>(warns, "range_ends_early"));
  }
}

}  // namespace
}  // namespace gputime::test
