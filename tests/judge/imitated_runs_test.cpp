// `report`, `timers` and `compare` on real recordings, changed to imitate other healthy machines.

#include <gmock/gmock.h>

#include "core/clock_properties.hpp"
#include "core/files.hpp"
#include "core/ranges.hpp"
#include "judge/compare/run_comparison.hpp"
#include "judge/run/judge.hpp"
#include "judge/timers/assessment.hpp"
#include "tests/support/imitation.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {
namespace {

std::vector<Record> runs_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths{std::filesystem::directory_iterator{folder}, {}};
  std::ranges::sort(paths);
  return mapped(paths, [](const auto& path) { return load_record(path); });
}

/// Consecutive runs of one card on a quiet host.
std::vector<Record> quiet_host_runs() { return runs_in(built_program("quiet-runs")); }

class ImitatedRuns : public testing::TestWithParam<Imitation> {
 protected:
  Judgement judged(const Record& real) { return judge(imitate(GetParam(), real, chance_)); }

 private:
  Chance chance_;
};

const auto name_of_machine = testing::PrintToStringParamName();
INSTANTIATE_TEST_SUITE_P(Coarse, ImitatedRuns, testing::ValuesIn(coarse_machines), name_of_machine);
INSTANTIATE_TEST_SUITE_P(Unsteady, ImitatedRuns, testing::ValuesIn(unsteady_machines),
                         name_of_machine);
INSTANTIATE_TEST_SUITE_P(Hosts, ImitatedRuns, testing::ValuesIn(other_hosts), name_of_machine);

TEST_P(ImitatedRuns, NeedAtMostFurtherRoundsOrAnIdleGpu) {
  for (const Record& real : runs_in(source_path("ctest/recordings/healthy"))) {
    for (const Outcome& outcome : judged(real).outcomes) {
      const CauseKind cause = outcome.cause.kind;
      EXPECT_TRUE(outcome.exit_code() == ExitCode::pass || cause == CauseKind::undecided ||
                  (cause == CauseKind::gpu_neighbour && GetParam().pause_ns > 0))
          << real.started << ' ' << outcome.id() << ' ' << name(outcome.verdict) << ": "
          << outcome.observation();
    }
  }
}

TEST_P(ImitatedRuns, ShowNoRegressionAndNoUnsoundTimer) {
  const auto runs = mapped(quiet_host_runs(), [&](const Record& real) { return judged(real); });
  for (std::size_t later = 1; later < runs.size(); ++later) {
    const auto comparison = comparing::compare(runs[later - 1], runs[later]);
    for (const Item& concern : comparison.gpus.at(0).concerns) {
      EXPECT_NE(concern.status, ExitCode::violation) << later << ": " << concern.cause.text;
    }
    for (const TimerRating& timer : rate_timers(fleet_of(runs[later]))) {
      EXPECT_NE(timer.soundness, Soundness::unsound) << timer.method->name;
    }
  }
}

class CoarseRuns : public ImitatedRuns {};
INSTANTIATE_TEST_SUITE_P(Coarse, CoarseRuns, testing::ValuesIn(coarse_machines), name_of_machine);

TEST_P(CoarseRuns, PassAndStateTheStepOfEvents) {
  for (const Record& real : quiet_host_runs()) {
    const Judgement judgement = judged(real);
    EXPECT_EQ(judgement.exit_code(), ExitCode::pass) << real.started;
    const auto error = error_of(Evidence{judgement.record}, Method::events_gated);
    EXPECT_NEAR(error.value_or(TimerError{}).resolution, GetParam().events.size, 64);
  }
}

TEST(CoarserEvents, FailHoweverTheyScatter) {
  Chance chance;
  for (const Steps& steps : {Steps{4096}, Steps{4096, true, 2}}) {
    Record run = imitate({.events = steps}, healthy_record(), chance);
    run.selection = {"clocks.resolution.events"};
    EXPECT_EQ(judge(run).exit_code(), ExitCode::violation) << steps.scatter;
  }
}

TEST(FineEvents, AreNotTakenForCoarseOnes) {
  for (const Record& real : quiet_host_runs()) {
    for (const Clock clock : {Clock::events, Clock::cupti}) {
      EXPECT_LE(clock_step(Evidence{real}, clock), 32);
    }
  }
}

TEST(SlowerHost, PassesAtOnceIfItIsQuiet) {
  Chance chance;
  for (const Record& real : quiet_host_runs()) {
    EXPECT_EQ(judge(imitate({.host = 3}, real, chance)).exit_code(), ExitCode::pass)
        << real.started;
  }
}

}  // namespace
}  // namespace gputime::test
