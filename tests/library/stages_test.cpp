// Which methods `measure` tries, on a fake GPU that has a synthetic record for every stage.

#include "library/measure/stages.hpp"

#include <gmock/gmock.h>

#include "tests/library/synthetic.hpp"

namespace gputime::test {
namespace {

class FakeStages final : public own::Stages {
 public:
  explicit FakeStages(SyntheticKernel kernel, bool affords_cupti = true)
      : kernel_(std::move(kernel)),
        record_(kernel_.loops_at(25'000).record),
        affords_cupti_(affords_cupti) {
    record_.measurements.resize(1);
  }

  /// The stages in their order.
  std::string under(const Options& options) {
    own::take_measurement(*this, options);
    return log_.substr(1);
  }

  [[nodiscard]] const Record& record() const override { return record_; }
  void sample(Method method, const own::CandidateSet& /*candidates*/) override {
    take(name(method));
  }
  void loop() override { take("loop"); }
  void inspect() override { take("inspection"); }
  [[nodiscard]] bool can_afford_cupti() const override { return affords_cupti_; }
  void spare_cupti(std::optional<Method> /*method*/) override { log_ += " spared"; }
  [[nodiscard]] bool uses_other_gpus() const override { return has_other_contexts; }

  bool has_other_contexts = false;

 private:
  void take(std::string_view part) {
    record_.measurements.push_back(kernel_.part(part));
    log_ += ' ' + std::string{part};
  }

  SyntheticKernel kernel_;
  Record record_;
  bool affords_cupti_;
  std::string log_;
};

Options until_timed(bool inspect) { return {.inspect = inspect, .until_timed = true}; }

TEST(Stages, TheLoopComesBeforeAnythingThatAttachesCupti) {
  EXPECT_EQ(FakeStages{SyntheticKernel{}}.under({}),
            "host host_synced events events_gated loop inspection cupti_concurrent cupti_serial");
  EXPECT_EQ(FakeStages{SyntheticKernel{}}.under(until_timed(true)), "events_gated loop inspection");
}

TEST(Stages, AProcessWithSeveralGpusIsAlwaysInspected) {
  FakeStages stages{SyntheticKernel{}};
  stages.has_other_contexts = true;
  EXPECT_EQ(stages.under(until_timed(false)), "events_gated loop inspection");
}

TEST(Stages, WorkThatCannotBeGatedGoesOnToCuptiAndThenToTheHost) {
  SyntheticKernel kernel;
  kernel.launches(1100, 300);
  EXPECT_EQ(FakeStages{kernel}.under(until_timed(false)), "events_gated loop cupti_concurrent");
  EXPECT_EQ(FakeStages{SyntheticKernel{}.unsupported("events_gated").without_cupti()}.under(
                until_timed(false)),
            "events_gated loop cupti_concurrent host_synced");
}

TEST(Stages, ATimeThatACoarseClockCannotTellFromNothingIsNotAccepted) {
  for (const std::int64_t step : {1024, 2048}) {
    SyntheticKernel elsewhere(500'000);
    elsewhere.set("call", "clock_step_ns", step).reads("events_gated", 2048);
    EXPECT_EQ(FakeStages{elsewhere}.under(until_timed(false)),
              "events_gated loop cupti_concurrent");
    EXPECT_EQ(
        FakeStages{SyntheticKernel{}.set("call", "clock_step_ns", step)}.under(until_timed(false)),
        "events_gated loop");
  }
}

TEST(Stages, WorkThatIsShownToLaunchNothingEndsThere) {
  SyntheticKernel idle;
  idle.reads("events_gated", 1500).set("inspection", "kernels", 0);
  EXPECT_EQ(FakeStages{idle}.under(until_timed(true)), "events_gated loop inspection");
}

TEST(Stages, ScarceCuptiIsKeptForWorkThatNeedsItOrAsksForIt) {
  const auto scarce = [](const SyntheticKernel& kernel, const Options& options) {
    return FakeStages{kernel, false}.under(options);
  };
  EXPECT_THAT(scarce(SyntheticKernel{}, {}), testing::EndsWith("loop spared spared spared"));
  EXPECT_EQ(scarce(SyntheticKernel{}, {.methods = {Method::cupti_concurrent}}),
            "loop spared cupti_concurrent");
  EXPECT_EQ(scarce(SyntheticKernel{}.launches(1100, 300), until_timed(true)),
            "events_gated loop spared cupti_concurrent");
}

TEST(Stages, FixedCallsLeaveRoomForTheLoopAndTwoMethods) {
  for (const int calls : {own::fewest_fixed_calls, 41, 1000}) {
    const Options limits = own::with_fixed_limits({.calls = calls});
    EXPECT_GE(limits.min_samples, fewest_samples);
    EXPECT_EQ(limits.max_samples, limits.min_samples);
    EXPECT_LE(7 + 3 * (limits.min_samples + 1), calls);
  }
}

}  // namespace
}  // namespace gputime::test
