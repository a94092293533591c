// Too little evidence is no pass: real recordings with synthetic changes.

#include <gmock/gmock.h>

#include <set>
#include <span>

#include "core/files.hpp"
#include "suites/catalogue.hpp"
#include "tests/judge/altered_record.hpp"

namespace gputime::altered {
namespace {

/// The checks that still pass when every measurement of a full run is edited.
std::set<std::string> passing_after(const Edit& edit) {
  Record record = load_record(test::source_path("ctest/recordings/healthy/full.gputime.json"));
  std::ranges::for_each(record.measurements, edit);
  const Judgement judgement = judge(std::move(record));
  EXPECT_NE(judgement.exit_code(), ExitCode::pass);
  std::set<std::string> families;
  for (const Outcome& outcome : judgement.outcomes) {
    if (outcome.verdict == Verdict::pass) {
      families.insert(outcome.check->family());
    }
  }
  return families;
}

TEST(LeastEvidence, EveryCheckDeclaresItFromTheExperimentsThatItNeeds) {
  for (const Check& check : catalogue()) {
    EXPECT_FALSE(check.least.empty()) << check.id;
    for (const LeastEvidence& least : check.least) {
      const std::string id = std::visit([](const auto& each) { return each.experiment; }, least.of);
      EXPECT_THAT(needs_of({&check}), testing::Contains(testing::Field(&Experiment::id, id)))
          << check.id;
    }
  }
}

TEST(LeastEvidence, OneSampleAndOneLaunchPassOnlyWhatIsMeasuredOnce) {
  EXPECT_THAT(passing_after([](Measurement& each) {
                for (auto& [key, series] : each.series) {
                  series.resize(1);
                }
                for (auto& [key, count] : each.counts) {
                  count = key.ends_with("_ns") ? count : std::min<std::int64_t>(count, 1);
                }
              }),
              testing::ElementsAre("startup.context", "streams.queue_depth"));
}

TEST(LeastEvidence, NothingPassesOnNegativeSamplesAndZeroCounts) {
  EXPECT_THAT(passing_after([](Measurement& each) {
                for (auto& [key, series] : each.series) {
                  std::ranges::transform(series, series.begin(),
                                         [](std::int64_t sample) { return -std::abs(sample) - 1; });
                }
                for (auto& [key, count] : each.counts) {
                  count = 0;
                }
              }),
              testing::IsEmpty());
}

TEST(LeastEvidence, OneImpossibleLaunchTimeIsAnErrorThatNamesIt) {
  for (const std::int64_t time : {0, -4000}) {
    const Outcome outcome =
        Synthetic{}
            .change(experiment::KernelTiming{Method::host, kernel_named("scale")}, 1,
                    [=](Measurement& each) { each.series.at("reading_ns").back() = time; })
            .outcome("async.launch_shorter.scale");
    EXPECT_EQ(outcome.verdict, Verdict::error);
    EXPECT_THAT(outcome.cause.text, testing::HasSubstr("reading_ns of timing/host/scale"));
  }
}

TEST(LeastEvidence, ItsLackHidesNoViolation) {
  const experiment::SyncWait sync{experiment::SyncCall::event};
  Synthetic record;
  record.change(sync, 0, [](Measurement& each) { each.counts.at("syncs") = 2; });
  EXPECT_EQ(record.outcome("streams.sync_waits.event").cause.kind, CauseKind::too_little_evidence);
  record.change(sync, 0, [](Measurement& each) { each.counts.at("early") = 1; });
  EXPECT_EQ(record.verdict("streams.sync_waits.event"), "fail");
}

TEST(LeastEvidence, ALongRateNeedsItsLongestIntervalsAndHoldsForEachLength) {
  const experiment::LongIntervals intervals;
  const char* const check = "clocks.long_rate.half_second";
  const Edit keep_first_group = [](Measurement& each) {
    for (auto& [key, series] : each.series) {
      series.resize(experiment::LongIntervals::group_size);
    }
  };
  EXPECT_EQ(Synthetic{}.change(intervals, both, keep_first_group).verdict(check), "error");
  const Edit stretch_first_group = [](Measurement& each) {
    for (std::int64_t& time :
         std::span{each.series.at("elapsed_ns")}.first(experiment::LongIntervals::group_size)) {
      time += time / 500;
    }
  };
  EXPECT_EQ(Synthetic{}.change(intervals, both, stretch_first_group).verdict(check), "fail");
}

/// The required checks that stop being required if every experiment is marked as excused.
std::vector<std::string> excused_with(const std::string& driver_cuda) {
  Record record = load_record(test::source_path("ctest/recordings/healthy/full.gputime.json"));
  record.software.driver_cuda = driver_cuda;
  for (Measurement& each : record.measurements) {
    each = {each.experiment, each.round, each.worker, Status::excused, "synthetic"};
  }
  std::vector<std::string> ids;
  for (const Outcome& outcome : judge(std::move(record)).outcomes) {
    if (outcome.check->must_pass && !outcome.required) {
      ids.push_back(outcome.id());
    }
  }
  return ids;
}

TEST(Excuses, CountOnlyForTheirChecksAndWhereTheVersionsBearThemOut) {
  EXPECT_THAT(excused_with("13.0"), testing::IsEmpty());
  EXPECT_THAT(excused_with(""), testing::IsEmpty());
  EXPECT_THAT(excused_with("12.8"), testing::ElementsAre("startup.jit_cache"));
  EXPECT_THAT(excused_with("12.2"),
              testing::ElementsAre("graphs.events.while_node", "graphs.events_enclose.while_node",
                                   "graphs.traced.while_node", "startup.jit_cache"));
}

}  // namespace
}  // namespace gputime::altered
