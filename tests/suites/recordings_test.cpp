// The catalogue against real recordings: healthy ones pass, and each fault trips its checks.

#include <gmock/gmock.h>

#include <regex>
#include <set>

#include "core/clock_properties.hpp"
#include "core/files.hpp"
#include "core/kernel.hpp"
#include "core/programs/storing.hpp"
#include "judge/run/judge.hpp"
#include "judge/selftest/trials.hpp"
#include "suites/catalogue.hpp"
#include "tests/support/support.hpp"

namespace gputime {
namespace {

using testing::HasSubstr;

void expect_green(const Judgement& judgement) {
  EXPECT_EQ(judgement.exit_code(), ExitCode::pass);
  for (const Outcome& outcome : judgement.outcomes) {
    if (outcome.required) {
      EXPECT_EQ(name(outcome.verdict), "pass") << outcome.id() << ": " << outcome.cause.text;
    }
  }
}

TEST(Healthy, EveryRequiredCheckPassesAndOnlyKnownLimitsAreLeft) {
  std::set<std::string> judged;
  for (const auto& path : test::recordings("healthy")) {
    SCOPED_TRACE(path.filename());
    const Judgement judgement = judge(load_record(path));
    expect_green(judgement);
    EXPECT_THAT(judgement.disturbances, testing::IsEmpty());
    EXPECT_EQ(judgement.record.fault, "");
    for (const Outcome& outcome : judgement.outcomes) {
      judged.insert(outcome.id());
      if (outcome.verdict != Verdict::pass) {
        EXPECT_EQ(outcome.verdict, Verdict::unsupported);
        EXPECT_THAT(outcome.cause.text, HasSubstr("a known limit of CUPTI"));
      }
    }
  }
  EXPECT_EQ(judged.size(), catalogue().size());
}

TEST(Healthy, AQuickRecordIsSmallAndAuditsTenThousandRecordsInOneSession) {
  EXPECT_LT(std::filesystem::file_size(test::healthy_path()), 400'000U);
  const experiment::GeneratedPrograms deep{programs::Session::deep};
  EXPECT_THAT(Evidence(test::healthy_record()).counts(deep.exposed(programs::Exposed::records)),
              testing::Each(testing::Ge(10'000)));
}

TEST(Healthy, AQuickRunJudgesTwentyThousandGeneratedOperationsAndKeepsNoHistory) {
  const Evidence evidence(test::healthy_record());
  double operations = 0;
  for (const programs::SessionInfo& session : programs::sessions) {
    const experiment::GeneratedPrograms declared{session.value};
    operations += evidence.total(declared.operations);
    for (const Measurement* each : evidence.measured(declared)) {
      EXPECT_THAT(each->series, testing::IsEmpty());
    }
  }
  EXPECT_GE(operations, 20'000);
}

TEST(LaunchBlocking, FailsEveryAsyncCheckAndNamesTheVariable) {
  const Judgement judgement = judge(load_record(test::blocking_path()));
  EXPECT_EQ(judgement.exit_code(), ExitCode::violation);
  std::size_t failed = 0;
  for (const Outcome& outcome : judgement.outcomes) {
    failed += outcome.check->suite() == "async" && outcome.verdict == Verdict::fail ? 1 : 0;
    if (outcome.verdict == Verdict::fail) {
      EXPECT_EQ(outcome.cause.text, "CUDA_LAUNCH_BLOCKING=1 is set") << outcome.id();
    }
  }
  EXPECT_EQ(failed, select({"async"}, Level::quick).size());
}

TEST(Disturbed, AWholeRunFailsNothingAndNamesTheCause) {
  for (const auto& [file, cause] : {std::pair{"busy-gpu", "another process is using the GPU"},
                                    {"one-busy-core", "the CPU is starved"}}) {
    SCOPED_TRACE(file);
    const Judgement judgement = judge(load_record(test::source_path("ctest/recordings/faulty") /
                                                  (file + std::string{record_suffix})));
    EXPECT_EQ(judgement.exit_code(), ExitCode::inconclusive);
    EXPECT_EQ(judgement.count(Verdict::fail), 0);
    for (const Outcome& outcome : judgement.outcomes) {
      if (outcome.verdict == Verdict::inconclusive) {
        EXPECT_THAT(outcome.cause.text, HasSubstr(cause)) << outcome.id();
      }
    }
  }
}

TEST(Faults, EveryCheckFailsOnTheRecordingOfAFaultThatItNames) {
  std::map<std::pair<std::string, std::string>, Verdict> seen;
  std::set<std::string> recorded;
  for (const auto& path : test::recordings("faulty")) {
    const Judgement judgement = judge(load_record(path));
    recorded.insert(judgement.record.fault);
    for (const Outcome& outcome : judgement.outcomes) {
      seen.insert({{judgement.record.fault, outcome.id()}, outcome.verdict});
    }
  }
  for (const Check& check : catalogue()) {
    bool can_fail = false;
    for (const Fault fault : check.faults) {
      const auto verdict = seen.find({std::string{name(fault)}, check.id});
      ASSERT_NE(verdict, seen.end()) << "no recording has " << check.id << " under " << name(fault);
      EXPECT_EQ(name(verdict->second), name(expected_verdict(row_of(faults, fault).symptom)))
          << check.id << " under " << name(fault);
      can_fail = can_fail || verdict->second == Verdict::fail;
    }
    EXPECT_TRUE(can_fail) << check.id << " has no fault that makes it fail";
  }
  for (const FaultInfo& fault : faults) {
    EXPECT_TRUE(recorded.contains(std::string{fault.name})) << fault.name;
  }
}

TEST(Faults, TheStepsOfHealthyGpusAreSeenAndFailNothing) {
  for (const auto& [fault, gpu_step, event_step] :
       {std::tuple{"stepped_events", 32, 2048}, {"stepped_gpu_clock", 1024, 1024}}) {
    SCOPED_TRACE(fault);
    const Judgement judgement = judge(load_record(test::source_path("ctest/recordings/faulty") /
                                                  (fault + std::string{record_suffix})));
    expect_green(judgement);
    const Evidence evidence(judgement.record);
    EXPECT_NEAR(clock_step(evidence, Clock::gpu), gpu_step, 4);
    EXPECT_NEAR(clock_step(evidence, Clock::events), event_step, 4);
  }
}

TEST(Catalogue, EveryCheckIsFullyDeclared) {
  const std::regex well_formed(R"([a-z0-9_]+(\.[a-z0-9_]+){1,2})");
  std::set<std::string> ids;
  for (const Check& check : catalogue()) {
    SCOPED_TRACE(check.id);
    EXPECT_TRUE(std::regex_match(check.id, well_formed));
    EXPECT_TRUE(ids.insert(check.id).second);
    EXPECT_THAT(
        (std::array{check.claim, check.reason, check.cause, check.figure.name, check.bound.rule}),
        testing::Each(testing::Not("")));
    EXPECT_FALSE(check.needs.empty());
  }
}

TEST(Catalogue, TheMustPassListHasAllButTheKnownLimits) {
  std::string expected;
  for (const Check& check : catalogue()) {
    expected += check.must_pass ? check.id + '\n' : "";
  }
  EXPECT_EQ(read_file(test::source_path("ctest/must-pass.txt")), expected);
}

TEST(Catalogue, AWholeRunTimesEveryKernelByEveryMethod) {
  const auto needs = needs_of(select({"*"}, Level::quick));
  for (const Kernel& kernel : canonical_kernels) {
    for (const MethodInfo& method : methods) {
      EXPECT_THAT(needs,
                  testing::Contains(Experiment{experiment::KernelTiming{method.value, kernel}}))
          << method.name << ' ' << kernel.name;
    }
  }
}

TEST(Catalogue, EachCheckAsksForAllThatItReads) {
  for (const Check* check : select({"*"}, Level::quick)) {
    Record alone = test::healthy_record();
    alone.selection = {check->id};
    const std::vector<Experiment> needs = needs_of({check});
    std::erase_if(alone.measurements, [&](const Measurement& each) {
      return std::ranges::count(needs, each.experiment, &Experiment::id) == 0;
    });
    EXPECT_NE(judge(std::move(alone)).outcomes.at(0).verdict, Verdict::error) << check->id;
  }
}

}  // namespace
}  // namespace gputime
