#include "judge/change.hpp"

#include <gtest/gtest.h>

namespace gputime {
namespace {

std::string_view change_from_1000(const Estimate& after, const Threshold& threshold) {
  return name(classify_change({1000, 990, 1010}, after, threshold));
}

TEST(Slower, NeedsTheThresholdAndAnIntervalThatExcludesZero) {
  constexpr Threshold threshold{.share = 0.1, .absolute = 50};
  EXPECT_EQ(change_from_1000({1101, 1011, 1200}, threshold), "slower");
  EXPECT_EQ(change_from_1000({1101, 1010, 1200}, threshold), "unclear");
  EXPECT_EQ(change_from_1000({1099, 1098, 1100}, threshold), "ok");
  EXPECT_EQ(change_from_1000({900, 890, 989}, threshold), "faster");
  EXPECT_EQ(change_from_1000({900, 890, 990}, threshold), "ok");
  EXPECT_EQ(change_from_1000({1150, 1149, 1151}, {.share = 0.1, .absolute = 200}), "ok");
}

TEST(Slower, NoiseExcusesOnlyWhatIsUncertain) {
  constexpr Threshold threshold{.share = 0.1, .noise = 500};
  EXPECT_EQ(change_from_1000({1200, 900, 1500}, threshold), "ok");
  EXPECT_EQ(change_from_1000({1200, 1100, 1300}, threshold), "slower");
  EXPECT_EQ(change_from_1000({1600, 900, 2300}, threshold), "unclear");
}

}  // namespace
}  // namespace gputime
