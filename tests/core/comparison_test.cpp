#include "core/comparison.hpp"

#include <gtest/gtest.h>

namespace gputime {
namespace {

TEST(Verdict, NeedsTheThresholdAndAnIntervalThatExcludesZero) {
  EXPECT_EQ(classify({101, 1, 200}, 100), Change::slower);
  EXPECT_EQ(classify({101, 0, 200}, 100), Change::unclear);
  EXPECT_EQ(classify({99, 98, 100}, 100), Change::same);
  EXPECT_EQ(classify({99, 98, 101}, 100), Change::unclear);
  EXPECT_EQ(classify({-101, -110, -1}, 100), Change::faster);
}

TEST(Verdict, NoiseExcusesOnlyWhatIsUncertain) {
  EXPECT_EQ(classify({200, -100, 500}, 100, 500), Change::same);
  EXPECT_EQ(classify({200, 100, 300}, 100, 500), Change::slower);
  EXPECT_EQ(classify({600, -100, 1300}, 100, 500), Change::unclear);
}

/// Synthetic: each figure is a run of one process.
Difference between(const Samples& before, const Samples& after) {
  const auto side = [](const Samples& times) {
    Figures figures;
    for (const double time : times) {
      figures.runs.push_back({Estimate::exact(time)});
    }
    return figures;
  };
  return compare(side(before), side(after), {.spread = 0.007, .most_excused = 0.03},
                 {.share = 0.03}, 100);
}

TEST(Processes, EveryOneCounts) {
  const Samples steady(5, 100);
  EXPECT_EQ(between(steady, steady).verdict, Change::same);
  EXPECT_EQ(between({100}, {100, 200, 200, 200, 200}).verdict, Change::slower);
  EXPECT_EQ(between({100, 100, 100, 100, 200}, Samples(5, 150)).verdict, Change::slower);
  const Difference one_slow = between(steady, {100, 100, 100, 100, 200});
  EXPECT_EQ(one_slow.verdict, Change::unclear);
  EXPECT_TRUE(one_slow.may_be_slower);
}

TEST(Processes, MoreOfThemSeeASmallerRise) {
  EXPECT_EQ(between({100}, {105}).verdict, Change::unclear);
  EXPECT_EQ(between({100}, {115}).verdict, Change::slower);
  EXPECT_EQ(between({100, 100.5, 99.5}, {105, 105.5, 104.5}).verdict, Change::slower);
  EXPECT_EQ(between({100, 104, 96}, {105, 109, 101}).verdict, Change::unclear);
}

}  // namespace
}  // namespace gputime
