// Which calls the account takes to have held the host up: read-backs, allocations and launches.

#include <gmock/gmock.h>

#include <utility>

#include "tests/trace/analysis/synthetic.hpp"

namespace gputime::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using trace::AccountPart;

TEST(SyntheticAccount, AReadBackByAnotherThreadIsASyncButHidesNoLoader) {
  for (const double loader_us : {0.0, 10'000.0}) {
    SyntheticProgram program;
    repeat(50, [&] {
      program.thread = 7;
      program.launch("kernel", 300);
      program.now += 600;
      program.thread = 8;
      const int copy = program.call("cuMemcpyDtoHAsync_v2", 20);
      program.transfer("DtoH", copy, program.now + 1, 2, 4, trace::CopyMemory::pinned);
      program.call("cuLaunchHostFunc", 10);
      program.now += 600 + loader_us;
    });
    const trace::PartTimes parts = Analysis(program).profile.account.whole;
    EXPECT_NEAR(us(parts[AccountPart::syncing]), 50 * 900, 50 * 100) << loader_us;
    EXPECT_NEAR(us(parts[AccountPart::outside_cuda]), 49 * loader_us, 49 * 200);
  }
}

TEST(SyntheticAccount, AReadBackThatNobodyWaitsForDoesNotHideALoader) {
  SyntheticProgram program;
  repeat(50, [&] {
    program.thread = 7;
    program.launch("kernel", 20);
    program.thread = 8;
    program.transfer("DtoH", program.call("cudaMemcpyAsync_v3020", 6), program.now + 25, 2);
    program.now += 900;
  });
  EXPECT_THAT(ids(Analysis(program).findings.warnings), ElementsAre("host_work"));
}

TEST(SyntheticAccount, ManyReadBacksBeforeOneSyncAreNoRoundTrips) {
  SyntheticProgram program;
  double free_at = 5000;
  program.launch("head start", free_at);
  repeat(400, [&] {
    program.kernel("kernel", program.call("cudaLaunchKernel_v7000", 4), free_at + 11, 10);
    program.transfer("DtoH", program.call("cudaMemcpyAsync_v3020", 4), free_at + 26, 2);
    free_at += 20;
  });
  program.wait();
  EXPECT_LT(us(Analysis(program).profile.account.whole[AccountPart::syncing]), 20);
}

TEST(SyntheticAccount, AllocationsBehindEarlierKernelsExplainALateLaunch) {
  SyntheticProgram program;
  repeat(4, [&] {
    program.launch("kernel", 300);
    program.call("cudaMalloc_v3020", 250);
  });
  program.launch("kernel", 20);
  program.now += 500;
  program.launch("late", 300);
  const trace::PartTimes parts = Analysis(program).profile.account.whole;
  EXPECT_GT(us(parts[AccountPart::allocating]), 300);
  EXPECT_LT(us(parts[AccountPart::launching]), 20);
}

TEST(SyntheticAccount, AGraphTakesOnePlaceInTheLaunchQueue) {
  SyntheticProgram program;
  double free_at = 200;
  repeat(20, [&] {
    const int graph = program.call("cudaGraphLaunch_v10000", 110);
    repeat(100, [&] { program.kernel("node", graph, std::exchange(free_at, free_at + 3), 2); });
  });
  EXPECT_THAT(Analysis(program).profile.waiting.waits(), IsEmpty());
}

}  // namespace
}  // namespace gputime::test
