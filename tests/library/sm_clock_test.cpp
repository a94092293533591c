// What synthetic readings of the SM clock mean.

#include "library/measure/judging/sm_clock.hpp"

#include <gmock/gmock.h>

#include "tests/library/synthetic.hpp"

namespace gputime::test {
namespace {

TEST(SmClock, AClockThatHoldsForASecondHasSettled) {
  EXPECT_FALSE(own::has_settled({}, 1980));
  EXPECT_FALSE(own::has_settled(Samples(3, 1975), 1980));
  EXPECT_TRUE(own::has_settled(Samples(4, 1975), 1980));
}

TEST(SmClock, ACappedClockNeedsThreeSecondsAndTwoThatAgree) {
  EXPECT_FALSE(own::has_settled(Samples(11, 1400), 1980));
  Samples slices{1980, 1500, 1365, 1500, 1400, 1440, 1400, 1440, 1440, 1400, 1440, 1400};
  EXPECT_TRUE(own::has_settled(slices, 1980));
  slices.insert(slices.end(), 4, 1380);
  EXPECT_FALSE(own::has_settled(slices, 1980));
}

TEST(SmClock, EveryResultCarriesIt) {
  const Timings steady = SyntheticKernel{}.at_mhz(1995).timings();
  EXPECT_EQ(steady.sm_clock_mhz, 1995);
  EXPECT_THAT(steady.notices, testing::IsEmpty());
  EXPECT_EQ(SyntheticKernel{}
                .at_mhz(1995)
                .set("inspection", "kernels", 0)
                .reads("events_gated", 1500)
                .unsupported("cupti_concurrent")
                .unsupported("cupti_serial")
                .timings()
                .sm_clock_mhz,
            1995);
  EXPECT_EQ(SyntheticKernel{}.timings().sm_clock_mhz, std::nullopt);
}

TEST(SmClock, AClockThatMovedIsNoticedAndWidensTheUncertainty) {
  SyntheticKernel capped(1'500'000);
  capped.without_cupti().without("events").without("host_synced");
  EXPECT_LT(InNanoseconds{capped.at_mhz(2000).timings().calibrated()}.uncertainty, 2000);
  EXPECT_TRUE(capped.at_mhz(1400).timings().noticed(Notice::Kind::clock_moved));
  EXPECT_GT(InNanoseconds{capped.timings().calibrated()}.uncertainty, 22'000);

  auto& clocks = capped.at_mhz(2000).part("events_gated").series["sm_khz"];
  std::fill_n(clocks.begin(), 10, 1'600'000);
  EXPECT_THAT(capped.timings().notices.back().message, testing::HasSubstr("1600 to 2000 MHz"));
  EXPECT_GT(InNanoseconds{capped.timings().calibrated()}.uncertainty, 150'000);
}

TEST(SmClock, AnOffsetFromAnotherClockIsLessSure) {
  SyntheticKernel kernel(5000);
  const auto uncertainty = [&] {
    return InNanoseconds{kernel.timings()[Method::events_gated].calibrated}.uncertainty;
  };
  kernel.at_mhz(2000);
  const double at_one_clock = uncertainty();
  kernel.with("events_gated", "reference_khz", 1'600'000);
  EXPECT_NEAR(uncertainty() - at_one_clock, 0.2 * 3000, 1);
}

TEST(SmClock, AKeptCalibrationFallsWhenTheOffsetMoves) {
  EXPECT_TRUE(own::offset_holds(Samples(63, 3000), Samples(9, 3100), 32));
  EXPECT_FALSE(own::offset_holds(Samples(63, 3000), Samples(9, 3200), 32));
  EXPECT_TRUE(own::offset_holds(Samples(63, 3072), Samples(9, 4096), 1024));
}

}  // namespace
}  // namespace gputime::test
