// Which timer to believe, on real recordings with synthetic changes.

#include <gmock/gmock.h>

#include <cmath>

#include "core/files.hpp"
#include "judge/fleet/fleet_builder.hpp"
#include "judge/run/judge.hpp"
#include "judge/timers/assessment.hpp"
#include "reports/timers/timers_report.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {
namespace {

/// The healthy recording, with one verdict for the checks that match.
std::vector<TimerRating> ratings_with(const std::string& pattern, Verdict verdict) {
  Judgement judgement = judge(healthy_record());
  for (Outcome& outcome : judgement.outcomes) {
    outcome.verdict = matches(pattern, outcome.id()) ? verdict : Verdict::pass;
  }
  return rate_timers(fleet_of(judgement));
}

TEST(Rating, TheBestIsTheSoundOneNearestToTheWitness) {
  const std::vector<TimerRating> ratings = ratings_with("*", Verdict::pass);
  EXPECT_TRUE(ratings.front().best);
  for (const TimerRating& rating : ratings) {
    EXPECT_EQ(rating.soundness, Soundness::sound);
    EXPECT_LE(ratings.front().offset.value_or(Offset{INFINITY}).typical,
              rating.offset.value_or(Offset{}).typical);
  }
}

TEST(Rating, TheReadingsDecideAndNotTheName) {
  Judgement judgement = judge(healthy_record());
  for (Measurement& measurement : judgement.record.measurements) {
    if (measurement.experiment.starts_with("timing/host_synced/")) {
      measurement.series["reading_ns"] = measurement.series["witness_ns"];
    }
  }
  EXPECT_EQ(rate_timers(fleet_of(judgement)).front().method->value, Method::host_synced);
}

TEST(Rating, OneThatDoesNotPassItsChecksIsNotRecommended) {
  for (const Verdict verdict :
       {Verdict::fail, Verdict::waived, Verdict::inconclusive, Verdict::error}) {
    const std::vector<TimerRating> ratings = ratings_with("tracing.complete.kernels", verdict);
    EXPECT_EQ(ratings.front().method->value, Method::events_gated);
    EXPECT_EQ(ratings.back().soundness,
              verdict == Verdict::fail ? Soundness::unsound : Soundness::unproven);
  }
}

TEST(Rating, NoneIsRecommendedWhenTheWitnessIsWrong) {
  EXPECT_FALSE(ratings_with("clocks.rate.gpu", Verdict::fail).front().best);
}

TEST(Rating, EveryMethodThatTimesTheKernelHasABoundOnEachSide) {
  for (const MethodInfo& method : methods) {
    bool above = false;
    bool below = false;
    for (const Check& check : catalogue()) {
      const bool vouches = std::ranges::count(check.vouches_for, method.value) > 0;
      above = above || (vouches && check.bounds_offset);
      below = below || (vouches && !check.covers.empty());
    }
    EXPECT_EQ(above, method.times_the_kernel()) << method.name;
    EXPECT_EQ(below, method.times_the_kernel()) << method.name;
  }
}

const TimerRating& assessed(const TimerAssessment& assessment, Method method) {
  return *std::ranges::find(assessment.timers, method,
                            [](const TimerRating& each) { return each.method->value; });
}

TEST(Rating, ReportsAndTheTimersCommandGiveOneOffset) {
  const TimerAssessment assessment(fleet_of(judge(healthy_record())));
  for (const TimerRating& rating : rate_timers(assessment.fleet)) {
    EXPECT_EQ(
        rating.offset.value_or(Offset{NAN}).typical,
        assessed(assessment, rating.method->value).error.value_or(TimerError{}).offset.typical);
  }
}

/// The healthy recording, with the readings of a `host_synced` whose syncs did not wait.
Record with_a_sync_that_never_waits(std::vector<std::string> selection) {
  const auto is_synced = [](const Measurement& each) {
    return each.experiment.starts_with("timing/host_synced/");
  };
  Record record = healthy_record();
  record.selection = std::move(selection);
  std::erase_if(record.measurements, is_synced);
  std::ranges::copy_if(
      load_record(source_path("ctest/recordings/faulty/early_sync.gputime.json")).measurements,
      std::back_inserter(record.measurements), is_synced);
  return record;
}

TEST(Rating, ASyncThatNeverWaitsFailsWhateverWasSelected) {
  for (const auto& selection :
       {assessment_checks(), {"*"}, {"agreement.host_synced.spin_1us"}, {"nvtx"}}) {
    SCOPED_TRACE(selection.front());
    const TimerAssessment assessment(fleet_of(judge(with_a_sync_that_never_waits(selection))));
    const TimerRating& rating = assessed(assessment, Method::host_synced);
    EXPECT_EQ(rating.soundness, Soundness::unsound);
    EXPECT_THAT(rating.failed, testing::Contains("agreement.never_short.host_synced"));
    EXPECT_EQ(assessment.fleet.exit_code(), ExitCode::violation);
    EXPECT_THAT(assessment.good_enough({.duration = 50e6}),
                testing::Not(testing::Contains("host_synced")));
  }
}

/// The healthy recording, in which gated events read the witness plus `error_ns`.
Record with_gated_error(std::int64_t error_ns) {
  Record record = healthy_record();
  for (Measurement& each : record.measurements) {
    if (each.experiment.starts_with("timing/events_gated/")) {
      std::ranges::transform(
          each.series.at("witness_ns"), each.series.at("reading_ns").begin(),
          [=](std::int64_t witness) { return std::max<std::int64_t>(witness + error_ns, 0); });
    }
  }
  return record;
}

TEST(Rating, AnOffsetJustBelowZeroNeitherPassesNorFails) {
  const TimerAssessment assessment(fleet_of(judge(with_gated_error(-20))));
  ASSERT_EQ(assessment.fleet.exit_code(), ExitCode::pass);
  EXPECT_EQ(assessed(assessment, Method::events_gated).soundness, Soundness::unproven);
  EXPECT_EQ(timers_report(assessment).exit_code(), ExitCode::inconclusive);
}

TEST(Rating, ShortReadingsAreUnsoundEvenIfOneKernelsSamplesAreDamaged) {
  Record record = with_gated_error(-500);
  record.selection = {"agreement.events_gated.spin_1us"};
  for (Measurement& each : record.measurements) {
    if (each.experiment == "timing/events_gated/fill_direct") {
      each.series.at("reading_ns").pop_back();
    }
  }
  const TimerAssessment assessment(fleet_of(judge(std::move(record))));
  EXPECT_EQ(assessed(assessment, Method::events_gated).soundness, Soundness::unsound);
  EXPECT_EQ(timers_report(assessment).exit_code(), ExitCode::violation);
}

TEST(Rating, AMethodIsUnprovenUntilEveryReferenceKernelWasChecked) {
  for (const char* const selected :
       {"nvtx", "agreement.events_gated.empty", "agreement.events_gated.spin_*"}) {
    SCOPED_TRACE(selected);
    Record record = healthy_record();
    record.selection = {selected};
    const TimerAssessment assessment(fleet_of(judge(std::move(record))));
    EXPECT_EQ(assessed(assessment, Method::events_gated).soundness, Soundness::unproven);
    EXPECT_EQ(timers_report(assessment).exit_code(), ExitCode::unfinished);
  }
}

TEST(Rating, AHealthyRunGetsNoCheckThatItDidNotSelect) {
  Record record = healthy_record();
  record.selection = assessment_checks();
  const Judgement judgement = judge(record);
  EXPECT_EQ(judgement.outcomes.size(), record.selection.size());
  EXPECT_GT(rate_timers(fleet_of(judgement)).front().not_run, 0U);
  EXPECT_EQ(timers_report(TimerAssessment(fleet_of(judgement))).exit_code(), ExitCode::pass);
}

}  // namespace
}  // namespace gputime::test
