#include <gmock/gmock.h>

#include "core/files.hpp"
#include "judge/run/judge.hpp"
#include "tests/support/support.hpp"

namespace gputime {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* subject = "async.launch_shorter.spin_1ms";

/// Synthetic: `subject` and its spin_100us twin, where launches take 1% of the kernel's time.
Record passing() {
  Record record = load_record(test::source_path("tests/formats/record-1.gputime.json"));
  record.gpu.name = "NVIDIA H200-SXM 141GB";
  record.selection.emplace_back("async.launch_shorter.spin_100us");
  for (const int round : {0, 1}) {
    Measurement twin = record.measurements[round];
    twin.experiment = "timing/host/spin_100us";
    record.measurements.push_back(std::move(twin));
  }
  return record;
}

/// Launches of `subject` take twice the kernel's time in the first `rounds`.
Record failing(int rounds = 2) {
  Record record = passing();
  for (int round = 0; round < rounds; ++round) {
    record.measurements[round].series["reading_ns"].assign(3, 2'000'000);
  }
  return record;
}

Record lacking(Status status) {
  Record record = passing();
  record.measurements[0].status = status;
  return record;
}

Judgement judged(const Record& record, const std::string& terms = "") {
  return judge(record, parse_policy("format_version: 1\n" + terms, "p.yaml", 2027y / 1 / 31));
}

std::string waiver(const std::string& more = "expires: 2027-01-31") {
  return std::string{"waivers:\n- {check: "} + subject + ", reason: known, " + more + "}\n";
}

const Outcome& outcome(const Judgement& judgement, const std::string& id = subject) {
  const auto found = std::ranges::find(judgement.outcomes, id, &Outcome::id);
  return judgement.outcomes.at(found - judgement.outcomes.begin());
}

TEST(Policy, AnEmptyOneChangesNothing) {
  EXPECT_EQ(judged(passing()).exit_code(), ExitCode::pass);
  const Judgement judgement = judged(failing());
  EXPECT_EQ(judgement.exit_code(), ExitCode::violation);
  EXPECT_THAT(judgement.overrides, IsEmpty());
  EXPECT_THAT(judgement.warnings, IsEmpty());
}

TEST(Waiver, KeepsTheFigureAndIsShownThroughItsLastDay) {
  const Judgement judgement = judged(failing(), waiver());
  EXPECT_EQ(judgement.exit_code(), ExitCode::pass);
  EXPECT_EQ(outcome(judgement).verdict, Verdict::waived);
  EXPECT_EQ(outcome(judgement).figure.value_or(Figure{}).estimate.value, 2);
  EXPECT_THAT(judgement.overrides,
              ElementsAre(AllOf(HasSubstr("until 2027-01-31: known"), HasSubstr("p.yaml:3"))));
  EXPECT_THAT(judgement.warnings, IsEmpty());
}

TEST(Waiver, ForAnotherModelIsPointedOut) {
  const Judgement judgement =
      judged(failing(), "waivers: {check: async, gpu: H2OO, reason: known, expires: 2027-01-31}");
  EXPECT_EQ(judgement.exit_code(), ExitCode::violation);
  EXPECT_THAT(judgement.warnings, ElementsAre(HasSubstr("\"H2OO\" does not apply")));
}

TEST(Waiver, CoversAnInconclusiveResult) {
  EXPECT_EQ(judged(failing(1)).exit_code(), ExitCode::inconclusive);
  EXPECT_EQ(judged(failing(1), waiver()).exit_code(), ExitCode::pass);
}

TEST(Waiver, StopsApplyingOnceExpired) {
  const Judgement judgement = judged(failing(), waiver("expires: 2027-01-30"));
  EXPECT_EQ(judgement.exit_code(), ExitCode::violation);
  EXPECT_THAT(judgement.warnings, ElementsAre(HasSubstr("expired on 2027-01-30")));
}

TEST(Waiver, WarnsWhenNotNeeded) {
  const Judgement judgement = judged(passing(), waiver());
  EXPECT_EQ(outcome(judgement).verdict, Verdict::pass);
  EXPECT_THAT(judgement.warnings, ElementsAre(HasSubstr("is not needed")));
}

TEST(Waiver, NeverCoversACheckThatDidNotRun) {
  for (const Status status : {Status::error, Status::unsupported}) {
    const Judgement judgement = judged(lacking(status), waiver());
    EXPECT_EQ(judgement.exit_code(), ExitCode::unfinished);
    EXPECT_THAT(judgement.warnings, ElementsAre(HasSubstr("could not run")));
  }
}

TEST(Waiver, HoldsOnlyForItsGpusAndDrivers) {
  const auto applies = [](const std::string& scope) {
    return judged(failing(), waiver("expires: 2027-01-31, " + scope)).count(Verdict::waived) == 1;
  };
  for (const char* scope : {"gpu: h200", "gpu: 'H*00 SXM'", "gpu: NVIDIA H200-SXM 141GB",
                            "driver: 580", "driver: 580.10", "driver: {min: 580.9}"}) {
    EXPECT_TRUE(applies(scope)) << scope;
  }
  for (const char* scope :
       {"gpu: H20", "driver: 580.1", "driver: {max: 580.9}", "gpu: H200, driver: 570"}) {
    EXPECT_FALSE(applies(scope)) << scope;
  }
}

TEST(Waiver, IsNoPass) {
  EXPECT_EQ(judged(failing(), waiver() + "required: " + subject).exit_code(), ExitCode::unfinished);
}

TEST(Tolerance, TheLastThatAppliesHoldsAndIsShown) {
  const std::string terms = "tolerances:\n- {check: async.launch_shorter, at_most: 3x}\n";
  const Judgement widened = judged(failing(), terms);
  EXPECT_EQ(widened.exit_code(), ExitCode::pass);
  EXPECT_THAT(widened.overrides, ElementsAre(HasSubstr("at most 3.00× (p.yaml:3)")));

  const std::string tighter = terms + "- {check: " + subject + ", at_most: 0.001, gpu: ";
  EXPECT_EQ(judged(passing(), tighter + "H200}").exit_code(), ExitCode::violation);
  EXPECT_EQ(judged(passing(), tighter + "A100}").exit_code(), ExitCode::pass);
}

TEST(Required, ReplacesTheMustPassList) {
  for (const std::string& terms : {std::string{"required: async.launch_shorter.spin_100us"},
                                   std::string{"optional: "} + subject}) {
    const Judgement judgement = judged(failing(), terms);
    EXPECT_EQ(outcome(judgement).verdict, Verdict::fail);
    EXPECT_EQ(judgement.exit_code(), ExitCode::pass);
    EXPECT_THAT(judgement.overrides, ElementsAre(HasSubstr("p.yaml:2")));
  }
}

TEST(Required, ACheckThatTheRunLeftOutIsAnError) {
  const Judgement judgement = judged(passing(), "required: async");
  EXPECT_EQ(outcome(judgement, "async.launch_flat.spin_1ms").verdict, Verdict::error);
  EXPECT_EQ(judgement.exit_code(), ExitCode::unfinished);
}

TEST(Required, OnlyAWholeIdReachesAboveTheLevel) {
  const std::string soak = "tracing.complete.soak";
  EXPECT_EQ(std::ranges::count(judged(passing(), "required: tracing").outcomes, soak, &Outcome::id),
            0);
  const Judgement named = judged(passing(), "required: " + soak);
  EXPECT_EQ(outcome(named, soak).exit_code(), ExitCode::unfinished);
  EXPECT_THAT(outcome(named, soak).rerun, HasSubstr("--level full"));
}

TEST(Required, OnlyAWholeIdOverridesAnExcuse) {
  Record record = test::healthy_record();
  record.software.driver_cuda = "12.2";
  for (Measurement& each : record.measurements) {
    each.status = each.experiment == "graph_events/while_node" ? Status::excused : each.status;
  }
  const std::string excused = "graphs.events.while_node";
  EXPECT_EQ(judged(record, "required: graphs.events").exit_code(), ExitCode::pass);
  EXPECT_TRUE(outcome(judged(record, "required: " + excused), excused).required);
}

TEST(Required, OnlyAWholeIdOverridesAKnownLimit) {
  const std::string limited = "graphs.serial_tracing";
  const Outcome by_suite = outcome(judged(test::healthy_record(), "required: graphs"), limited);
  const Outcome by_id = outcome(judged(test::healthy_record(), "required: " + limited), limited);
  ASSERT_EQ(by_suite.verdict, Verdict::unsupported);
  EXPECT_EQ(by_suite.exit_code(), ExitCode::pass);
  EXPECT_EQ(by_id.exit_code(), ExitCode::unfinished);
}

TEST(DamagedSamples, AreAnErrorAndNeverAPass) {
  for (const auto& witness :
       {std::vector<std::int64_t>{}, {1'000'000}, {0, 0, 0}, {1'000'000, 1'000'000, -1}}) {
    Record record = passing();
    record.measurements[0].series["witness_ns"] = witness;
    EXPECT_EQ(outcome(judge(record)).verdict, Verdict::error);
  }
  Record record = passing();
  record.measurements.clear();
  EXPECT_EQ(judge(record).exit_code(), ExitCode::unfinished);
  record.selection.clear();
  EXPECT_EQ(judge(record).exit_code(), ExitCode::unfinished);
}

}  // namespace
}  // namespace gputime
