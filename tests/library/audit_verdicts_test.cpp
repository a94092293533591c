#include <gmock/gmock.h>

#include <set>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/record_json.hpp"
#include "judge/run/judge.hpp"
#include "library/audit/wording/habit_phrases.hpp"
#include "tests/library/synthetic_audit.hpp"

namespace gputime::auditing {
namespace {

using test::synthetic_audit;
using test::SyntheticCall;
using test::SyntheticTimer;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using CheckIds = std::set<std::string>;

const AuditSubject strictly{.must_see = blind_spot_names()};

TimerAudit audit_of(const test::SourcedTimer& timer, const AuditSubject& subject = {}) {
  return judge_audit(parse_record(serialise(synthetic_audit(timer, subject))));
}

CheckIds with_verdict(const TimerAudit& audit, Verdict verdict) {
  CheckIds ids;
  for (const Outcome& outcome : audit.judgement.outcomes) {
    if (outcome.verdict == verdict) {
      ids.insert(outcome.id());
    }
  }
  return ids;
}

CheckIds failures_of(const test::SourcedTimer& timer, const AuditSubject& subject = {}) {
  return with_verdict(audit_of(timer, subject), Verdict::fail);
}

SyntheticTimer answering_in(Situation where, double answer) {
  return {.alter = [=](Situation situation, double sound) {
    return situation == where ? answer : sound;
  }};
}

SyntheticTimer raising_in(Situation where) {
  return {.alter = [=](Situation situation, double answer) {
    return situation == where ? throw std::runtime_error("synthetic refusal\nmore") : answer;
  }};
}

Policy audit_policy(const std::string& text) {
  return parse_policy("format_version: 1\n" + text, "site.yaml",
                      std::chrono::year{2026} / std::chrono::January / 1);
}

const SyntheticTimer on_stream{.read = &SyntheticCall::stream_span};

TEST(AuditVerdicts, ASoundTimerPassesEveryCheckStrictly) {
  const TimerAudit audit = audit_of(SyntheticTimer{}, strictly);
  EXPECT_EQ(with_verdict(audit, Verdict::pass).size(), audit_catalogue().size());
  EXPECT_EQ(audit.judgement.exit_code(), ExitCode::pass);
  EXPECT_THAT(audit.blind_spots(), IsEmpty());
}

TEST(AuditVerdicts, EachCheckIsFailedByTheTimerThatItNames) {
  std::optional<double> remembered;
  const std::map<std::string_view, test::SourcedTimer> faulty{
      {"one that always raises an error",
       [](const Work&, auto&) -> double { throw std::runtime_error("no"); }},
      {"one that remembers its first answer",
       [&](const Work& work, auto& source) {
         return remembered ? *remembered : remembered.emplace(SyntheticTimer{}(work, source));
       }},
      {"one that subtracts 50 µs", SyntheticTimer{.offset_ns = -50e3}},
      {"one that returns seconds", SyntheticTimer{.factor = 1e-3}},
      {"one that is 3% short", SyntheticTimer{.factor = 0.97}},
      {"one that flushes the cache after its first event", SyntheticTimer{.offset_ns = 65e3}},
      {"one that reads half", SyntheticTimer{.factor = 0.5}},
      {"a host clock without a sync", SyntheticTimer{.read = &SyntheticCall::host_delay}},
      {"one that reads only the first kernel",
       SyntheticTimer{.read = &SyntheticCall::first_kernel}},
      {"one that adds up only kernels", SyntheticTimer{.read = &SyntheticCall::kernel_sum}},
      {"events on the work's stream", on_stream},
      {"one that reports a median", SyntheticTimer{.statistic = &SampleSummary::median}},
  };
  std::map<std::string_view, CheckIds> failures;
  for (const auto& [name, timer] : faulty) {
    failures[name] = failures_of(timer, strictly);
  }
  for (const Check& check : audit_catalogue()) {
    EXPECT_THAT(failures.at(check.faulty_timer), Contains(check.id));
  }
}

TEST(AuditVerdicts, OneFaultFailsOnlyItsOwnChecks) {
  EXPECT_THAT(failures_of(SyntheticTimer{.factor = 0.97}), ElementsAre("audit.rate"));
  EXPECT_THAT(failures_of(SyntheticTimer{.factor = 1.015}), ElementsAre("audit.rate"));
  EXPECT_THAT(failures_of(SyntheticTimer{.factor = 1.005}), IsEmpty());
  EXPECT_THAT(failures_of(SyntheticTimer{.read = &SyntheticCall::kernel_sum}),
              ElementsAre("audit.covers.copy", "audit.covers.memset"));
  EXPECT_THAT(failures_of(answering_in(Situation::other_thread, 0.003)),
              ElementsAre("audit.covers.other_thread"));
}

TEST(AuditVerdicts, TimersThatDifferLegitimatelyPass) {
  for (const SyntheticTimer& timer : {
           SyntheticTimer{.statistic = &SampleSummary::min},
           SyntheticTimer{.statistic = &SampleSummary::max},
           SyntheticTimer{.offset_ns = -300},
           SyntheticTimer{.offset_ns = 40e3},
           SyntheticTimer{.warm_ups = 0, .calls = 1},
           SyntheticTimer{.read = [](auto& call) { return call.kernel_sum + call.transfer; }},
           SyntheticTimer{.read = [](auto& call) { return std::max(call.device_span, 250e3); }},
       }) {
    const TimerAudit audit = audit_of(timer);
    EXPECT_EQ(audit.judgement.exit_code(), ExitCode::pass) << summary_of(audit);
  }
}

TEST(AuditVerdicts, AWrongUnitIsNamedAndFailsAlone) {
  for (const auto& [factor, word] :
       {std::pair{1e-3, "seconds (\"s\")"}, {1e3, "microseconds"}, {1e6, "nanoseconds"}}) {
    const TimerAudit audit = audit_of(SyntheticTimer{.factor = factor});
    EXPECT_THAT(with_verdict(audit, Verdict::fail), ElementsAre("audit.unit"));
    EXPECT_THAT(summary_of(audit), HasSubstr(std::string{"the answers are in "} + word));
  }
  EXPECT_THAT(failures_of(SyntheticTimer{.factor = 1e-3}, {.unit = "ns"}),
              ElementsAre("audit.unit"));
  EXPECT_THAT(failures_of(SyntheticTimer{.factor = 1e-3}, {.unit = "s"}), IsEmpty());
}

TEST(AuditVerdicts, ATimerThatDoesNotWaitHasNoWrongUnitAndNoHabits) {
  const TimerAudit audit =
      audit_of(SyntheticTimer{.read = [](auto& call) { return call.device_span / 1000; }});
  EXPECT_THAT(with_verdict(audit, Verdict::pass), Contains("audit.unit"));
  EXPECT_THAT(with_verdict(audit, Verdict::fail), Contains("audit.rate"));
  EXPECT_THAT(audit.outcome_in(Situation::copy)->cause.text, HasSubstr("does not wait"));
  EXPECT_FALSE(audit.answers.at(Situation::spin_1us).too_short);
  EXPECT_TRUE(audit.answers.at(Situation::spin_1ms).too_short);
  EXPECT_FALSE(audit.habits.summary || audit.habits.with_gap || audit.habits.accurate_from_ns);
}

TEST(AuditVerdicts, AnImpossibleNumberAnywhereFails) {
  for (const double answer : {double{NAN}, HUGE_VAL, -HUGE_VAL, -1.0, 0.0}) {
    EXPECT_THAT(failures_of(answering_in(Situation::drift, answer)), Contains("audit.number"));
  }
  EXPECT_THAT(failures_of(answering_in(Situation::unjoined_stream, -1e-4)), IsEmpty());
  EXPECT_THAT(failures_of(answering_in(Situation::unjoined_stream, -0.01)),
              ElementsAre("audit.number"));
  for (const double absurd : {1e308, 5e-324}) {
    EXPECT_EQ(audit_of(answering_in(Situation::spin_10ms, absurd)).judgement.exit_code(),
              ExitCode::violation);
  }
}

TEST(AuditVerdicts, ABlindSpotFailsOnlyIfItMustBeSeen) {
  const TimerAudit plain = audit_of(on_stream);
  EXPECT_EQ(plain.judgement.exit_code(), ExitCode::pass);
  EXPECT_THAT(with_verdict(plain, Verdict::fail), IsEmpty());
  EXPECT_THAT(plain.blind_spots(), ElementsAre(Situation::unjoined_stream));
  EXPECT_EQ(plain.outcome_in(Situation::unjoined_stream)->cause.kind, CauseKind::blind_spot);
  EXPECT_EQ(audit_of(on_stream, {.must_see = {"occasional_work"}}).judgement.exit_code(),
            ExitCode::pass);
  EXPECT_EQ(audit_of(on_stream, {.must_see = {"unjoined_stream"}}).judgement.exit_code(),
            ExitCode::violation);
}

TEST(AuditVerdicts, ALargeOffsetOrALuckyCallIsNotSeeing) {
  EXPECT_THAT(audit_of(SyntheticTimer{.read = on_stream.read, .offset_ns = 300e3}).blind_spots(),
              ElementsAre(Situation::unjoined_stream));
  EXPECT_THAT(audit_of(SyntheticTimer{.warm_ups = 0, .calls = 1}).blind_spots(),
              ElementsAre(Situation::occasional_work));
}

TEST(AuditVerdicts, RaisingIsWrongOnlyForAPlainKernel) {
  for (const SituationInfo& situation : situations) {
    const TimerAudit audit = audit_of(raising_in(situation.value), strictly);
    EXPECT_EQ(audit.judgement.exit_code(),
              situation.is_plain() ? ExitCode::violation : ExitCode::pass)
        << situation.name;
    EXPECT_THAT(audit.outcome_in(situation.value)->cause.text,
                testing::EndsWith("it raised synthetic refusal"));
    EXPECT_EQ(summary_of(audit).ends_with("raises an error in 1 situation"), !situation.is_plain());
  }
}

TEST(AuditVerdicts, RaisingInOneRoundDoesNotHideAMissInTheOther) {
  Record record = synthetic_audit(on_stream, strictly);
  const Record refusing = synthetic_audit(raising_in(Situation::unjoined_stream));
  std::copy_n(refusing.measurements.begin(), situations.size(), record.measurements.begin());
  EXPECT_EQ(judge_audit(record).judgement.exit_code(), ExitCode::violation);
}

TEST(AuditVerdicts, MissingEvidenceIsNeverAPass) {
  const Record whole = synthetic_audit(SyntheticTimer{}, strictly);
  for (std::size_t index = 0; index < situations.size(); ++index) {
    Record record = whole;
    record.measurements.erase(record.measurements.begin() + static_cast<std::ptrdiff_t>(index));
    record.selection = {"audit.number"};
    EXPECT_EQ(judge_audit(record).judgement.exit_code(), ExitCode::unfinished) << index;
  }
}

TEST(AuditVerdicts, RoundsThatDisagreeAskForMore) {
  Record record = synthetic_audit(SyntheticTimer{});
  const Record slow = synthetic_audit(SyntheticTimer{.factor = 1.02});
  std::copy_n(slow.measurements.begin(), situations.size(), record.measurements.begin());
  const Judgement judgement = judge_audit(record).judgement;
  EXPECT_EQ(judgement.exit_code(), ExitCode::inconclusive);
  EXPECT_THAT(undecided_experiments(judgement),
              ElementsAre(Experiment{TimerTrials{Situation::spin_1ms}},
                          Experiment{TimerTrials{Situation::spin_10ms}}));
}

TEST(AuditVerdicts, ABusyGpuMakesThemInconclusive) {
  Record record = synthetic_audit(SyntheticTimer{});
  std::ranges::copy_if(
      load_record(test::source_path("ctest/recordings/faulty/busy-gpu.gputime.json")).measurements,
      std::back_inserter(record.measurements),
      [](const Measurement& each) { return each.experiment == "conditions"; });
  EXPECT_EQ(judge_audit(record).judgement.exit_code(), ExitCode::inconclusive);
}

TEST(AuditExcess, AFlushInTheTimedRegionFailsUnlessTheMachineIsThatSlow) {
  const auto verdict = [](double offset_ns, std::int64_t round_trip_ns) {
    Record record = synthetic_audit(SyntheticTimer{.offset_ns = offset_ns});
    for (Measurement& each : record.measurements) {
      each.counts["round_trip_ns"] = round_trip_ns;
    }
    return judge_audit(record).judgement.exit_code();
  };
  EXPECT_EQ(verdict(64'600, 10'000), ExitCode::violation);
  EXPECT_EQ(verdict(38'000, 10'000), ExitCode::pass);
  EXPECT_EQ(verdict(64'600, 30'000), ExitCode::pass);
}

TEST(AuditPolicy, WaivesAndSetsBounds) {
  const Record record = synthetic_audit(SyntheticTimer{.factor = 0.97});
  for (const char* text : {"waivers: [{check: audit.rate, reason: known, expires: 2027-01-01}]",
                           "tolerances: [{check: audit.rate, at_most: 4%}]"}) {
    const Judgement judgement = judge_audit(record, audit_policy(text)).judgement;
    EXPECT_EQ(judgement.exit_code(), ExitCode::pass);
    EXPECT_THAT(judgement.overrides, ElementsAre(HasSubstr("audit.rate")));
  }
  EXPECT_EQ(judge_audit(synthetic_audit(on_stream), audit_policy("required: [audit]"))
                .judgement.exit_code(),
            ExitCode::violation);
}

TEST(AuditPolicy, RulesForMachinesAndForTimersLeaveEachOtherAlone) {
  const Record record = synthetic_audit(SyntheticTimer{.factor = 0.97});
  for (const char* text :
       {"required: [clocks]", "waivers: [{check: '*', reason: any, expires: 2027-01-01}]"}) {
    EXPECT_EQ(judge_audit(record, audit_policy(text)).judgement.exit_code(), ExitCode::violation);
  }
  EXPECT_EQ(
      judge(load_record(test::blocking_path()), audit_policy("required: [audit]")).exit_code(),
      ExitCode::violation);
  EXPECT_THROW(audit_policy("optional: [audit]"), InputError);
  EXPECT_THROW(static_cast<void>(judge(record)), InputError);
}

TEST(TimerHabits, OfEventsAroundEachFlushedCall) {
  const TimerHabits habits =
      audit_of(SyntheticTimer{.read = [](auto& call) { return call.stream_span + call.host_delay; },
                              .flushes = true})
          .habits;
  EXPECT_NEAR(habits.offset_ns.value_or(0), 3010.7, 1);
  EXPECT_NEAR(habits.rate_error.value_or(1), 0, 1e-6);
  EXPECT_EQ(habits.resolution_ns, std::nullopt);
  EXPECT_EQ(habits.accurate_from_ns, 100e3);
  EXPECT_EQ(habits.includes_host_delay, true);
  EXPECT_EQ(habits.with_gap, SpanOrSum::span);
  EXPECT_EQ(habits.with_overlap, SpanOrSum::span);
  EXPECT_EQ(habits.with_dependent_launch, SpanOrSum::span);
  EXPECT_EQ(habits.cold_cache, true);
  EXPECT_EQ(habits.includes_first_call, false);
  EXPECT_EQ(habits.summary, CallSummary::mean);
  EXPECT_EQ(habits.under_drift, DriftPeriod::middle);
}

TEST(TimerHabits, OfAProfilerWithoutAWarmUp) {
  const TimerHabits habits =
      audit_of(SyntheticTimer{.read = &SyntheticCall::kernel_sum, .offset_ns = 400, .warm_ups = 0})
          .habits;
  EXPECT_EQ(habits.accurate_from_ns, 10e3);
  EXPECT_EQ(habits.includes_host_delay, false);
  EXPECT_EQ(habits.with_gap, SpanOrSum::sum);
  EXPECT_EQ(habits.with_overlap, SpanOrSum::sum);
  EXPECT_EQ(habits.with_dependent_launch, SpanOrSum::sum);
  EXPECT_EQ(habits.cold_cache, false);
  EXPECT_EQ(habits.includes_first_call, true);
}

TEST(TimerHabits, OfAThousandCallsWithoutAWarmUp) {
  const TimerHabits habits = audit_of(SyntheticTimer{.warm_ups = 0, .calls = 1000}).habits;
  EXPECT_EQ(habits.includes_first_call, true);
  EXPECT_EQ(habits.under_drift, DriftPeriod::middle);
}

TEST(TimerHabits, NameTheStatistic) {
  const auto habits_by = [](double SampleSummary::* statistic) {
    return audit_of(SyntheticTimer{.statistic = statistic}).habits;
  };
  EXPECT_EQ(habits_by(&SampleSummary::median).summary, CallSummary::median);
  EXPECT_EQ(habits_by(&SampleSummary::min).summary, CallSummary::minimum);
  EXPECT_EQ(habits_by(&SampleSummary::min).under_drift, DriftPeriod::early);
  EXPECT_EQ(habits_by(&SampleSummary::max).summary, CallSummary::maximum);
  EXPECT_EQ(habits_by(&SampleSummary::max).under_drift, DriftPeriod::late);
  EXPECT_EQ(audit_of(SyntheticTimer{.calls = 1}).habits.summary, CallSummary::one_call);
}

TEST(TimerHabits, FindTheResolution) {
  for (const double step : {32.0, 1000.0, 1e6}) {
    const SyntheticTimer coarse{.alter = [=](Situation, double answer) {
      return static_cast<float>(std::ceil(answer * 1e6 / step) * step / 1e6);
    }};
    EXPECT_EQ(audit_of(coarse).habits.resolution_ns, step);
  }
}

}  // namespace
}  // namespace gputime::auditing
