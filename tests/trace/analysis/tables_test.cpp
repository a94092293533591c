#include <gmock/gmock.h>

#include "tests/trace/analysis/synthetic.hpp"

namespace gputime::test {
namespace {

using testing::ElementsAre;

/// Each row as "name calls total".
std::vector<std::string> rows(const Analysis& analysis, const trace::SummaryTable& table) {
  std::vector<std::string> all;
  all.reserve(table.rows.size());
  for (const trace::SummaryRow& row : table.rows) {
    all.push_back(fmt::format("{} {} {}", analysis.profile.name(row), row.count, us(row.total)));
  }
  return all;
}

TEST(SyntheticTables, ARowHasTheFiguresOfItsName) {
  SyntheticProgram program;
  program.launch("void scale<float>(float*)", 10, 8, SyntheticProgram::one_thread);
  program.launch("void scale<float>(float*)", 30);
  program.launch("fill", 5);
  const Analysis analysis(program);
  ASSERT_THAT(rows(analysis, analysis.profile.tables.work),
              ElementsAre("scale<float> 2 40", "fill 1 5"));
  const trace::SummaryRow& row = analysis.profile.tables.work.rows[0];
  EXPECT_THAT((std::array{us(row.min), us(row.mean()), us(row.max)}), ElementsAre(10, 20, 30));
  EXPECT_TRUE(row.shape_varies);
  EXPECT_EQ(row.longest->shape, (trace::KernelShape{{128, 1, 1}, {256, 1, 1}, 32}));
}

TEST(SyntheticTables, ADriverCallWithinARuntimeCallIsNotCountedAgain) {
  SyntheticProgram program;
  program.range("step", [&] {
    program.now = 12;
    program.kernel("inner", program.call("cuLaunchKernel_ptsz", 5), 30, 4);
    program.now = 10;
    program.call("cudaLaunchKernel_ptsz_v7000", 9);
  });
  program.launch("outer", 2);
  program.call("cuMemAlloc_v2", 3);

  const Analysis analysis(program);
  EXPECT_THAT(rows(analysis, analysis.profile.tables.calls),
              ElementsAre("cudaLaunchKernel 2 17", "cuMemAlloc 1 3"));
  EXPECT_THAT(rows(analysis, analysis.profile.ranges.longest.at(0).tables.work),
              ElementsAre("inner 1 4"));
  EXPECT_THAT(analysis.findings.missing, testing::IsEmpty());
}

TEST(SyntheticTables, WorkBelongsToTheRangesOfItsLaunch) {
  SyntheticProgram program;
  program.range("outer", [&] {
    program.range("inner", [&] { program.launch("first", 500); });
    program.range("runs meanwhile", [&] { program.now += 100; });
    program.launch("second", 100);
    program.thread = 8;
    program.launch("of another thread", 50);
    program.thread = 7;
    program.call("cudaEventRecord_v3020", 1);
  });

  const Analysis analysis(program);
  const auto& ranges = analysis.profile.ranges.longest;
  ASSERT_EQ(ranges.size(), 3);
  EXPECT_THAT(rows(analysis, ranges[0].tables.work), ElementsAre("first 1 500", "second 1 100"));
  EXPECT_THAT(rows(analysis, ranges[1].tables.work), ElementsAre("first 1 500"));
  EXPECT_THAT(rows(analysis, ranges[2].tables.work), ElementsAre());
}

TEST(SyntheticTables, ARecursiveRangeCountsItsWorkOnce) {
  SyntheticProgram program;
  program.range("tree", [&] { program.range("tree", [&] { program.launch("leaf", 5, 9.9); }); });
  const Analysis analysis(program);
  const trace::RangeSummary& range = analysis.profile.ranges.longest.at(0);
  EXPECT_EQ(range.count, 2);
  EXPECT_EQ(us(range.host), 10);
  EXPECT_THAT(rows(analysis, range.tables.work), ElementsAre("leaf 1 5"));
}

TEST(SyntheticTables, OnlyRangesThatMeetTheRecordingAreKept) {
  SyntheticProgram program(false);
  const auto pass_time = [&] { program.now += 100; };
  program.range("before", pass_time);
  pass_time();
  program.range("around", [&] {
    program.resume();
    program.launch("step", 5);
    program.pause();
    pass_time();
  });
  program.range("after", pass_time);
  const Analysis analysis(program);
  ASSERT_EQ(analysis.profile.ranges.longest.size(), 1);
  EXPECT_EQ(analysis.profile.name(analysis.profile.ranges.longest[0]), "around");
}

TEST(SyntheticTables, OfManyLabelsTheLongestAreKept) {
  SyntheticProgram program;
  for (int step = 1; step <= 150; ++step) {
    program.range(fmt::format("{}th phase", step), [&] { program.now += step; });
  }
  const Analysis analysis(program);
  EXPECT_EQ(analysis.profile.name(analysis.profile.ranges.longest.at(0)), "150th phase");
  EXPECT_EQ(analysis.profile.ranges.left_out, 50);
}

TEST(SyntheticMemory, PeaksFollowReleasesPoolsAndResets) {
  SyntheticProgram program;
  for (const char* line :
       {"allocate 1 0 100 500 1 0", "release 2 100", "allocate 3 0 100 300 1 0", "release 4 999",
        "allocate 5 0 200 40 1 1", "pool 5 0 77 1024", "destroyed 6 7 1",
        "allocate 7 0 300 470 2 0", "pool 8 0 77 0", "pool 9 0 78 512", "allocate 1 1 400 9 3 0"}) {
    program.line(line);
  }
  const auto peaks = Analysis(program).profile.memory.peaks;
  EXPECT_EQ(peaks.at(0).allocated, 510);
  EXPECT_EQ(peaks.at(0).pool_used, 40);
  EXPECT_EQ(peaks.at(0).pool_reserved, 1024);
  EXPECT_EQ(peaks.at(1).allocated, 9);
}

TEST(Names, AreShortenedNoMoreThanIsNeeded) {
  const std::map<std::string, std::string> shortened{
      {"ampere_sgemm_128x64_nn", "ampere_sgemm_128x64_nn"},
      {"void app::(anonymous namespace)::fill<float, 4>(float*, void (*)(int))",
       "app::fill<float, 4>"},
      {"void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float>, "
       "std::array<char*, 1ul> >(int, at::native::FillFunctor<float>, std::array<char*, 1ul>)",
       "vectorized_elementwise_kernel<FillFunctor, ...>"},
      {"void at::native::vectorized_elementwise_kernel<4, "
       "at::native::mse_kernel_cuda(at::TensorIteratorBase&)::{lambda()#1}::operator()() "
       "const::{lambda(float, float)#1}, std::array<char*, 3ul> >(int)",
       "vectorized_elementwise_kernel<mse_kernel_cuda, ...>"},
      {"unbalanced>>)", "unbalanced>>)"}};
  for (const auto& [name, expected] : shortened) {
    EXPECT_EQ(trace::shorten(name), expected);
  }
}

TEST(Names, OfDifferentKernelsStayApart) {
  SyntheticProgram program;
  program.launch("fill(float*)", 9);
  program.launch("fill(double*)", 5);
  const Analysis analysis(program);
  EXPECT_THAT(rows(analysis, analysis.profile.tables.work),
              ElementsAre("fill [float] 1 9", "fill [double] 1 5"));
}

TEST(Names, KeepTheWordThatTellsTwoKernelsApart) {
  SyntheticProgram program;
  double length = 9;
  for (const char* operation : {"MulFunctor", "DivFunctor"}) {
    program.launch(
        fmt::format(
            "void at::native::elementwise_kernel<128, 2, at::native::gpu_kernel_impl_nocast<"
            "at::native::AUnaryFunctor<c10::BFloat16, binary_internal::{}<float> > > >(int)",
            operation),
        length--);
  }
  program.launch("swap(int, float)", 2);
  program.launch("swap(float, int)", 1);
  const Analysis analysis(program);
  EXPECT_THAT(
      rows(analysis, analysis.profile.tables.work),
      ElementsAre(testing::EndsWith("...> [MulFunctor] 1 9"),
                  testing::EndsWith("...> [DivFunctor] 1 8"), "swap #1 1 2", "swap #2 1 1"));
}

}  // namespace
}  // namespace gputime::test
