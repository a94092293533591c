// Further rounds for an undecided check, on a real recording with synthetic changes.

#include <gmock/gmock.h>

#include "judge/run/judge.hpp"
#include "tests/judge/altered_record.hpp"

namespace gputime::altered {
namespace {

const Experiment start = experiment::UnsyncedStart{};
const std::string start_check = "streams.starts_without_sync";

/// One letter for each round. In `s` all work starts 1 ms late, in `u` 8 launches of the 15 do,
/// which is undecided, and `h` is healthy.
Synthetic with_rounds(std::string_view rounds) {
  Synthetic record;
  for (int round = 0; round < std::ssize(rounds); ++round) {
    if (round >= round_count) {
      record.repeat(start, round % round_count, round);
    }
    record.change(start, round, [&](Measurement& each) {
      const int late = std::map<char, int>{{'h', 0}, {'u', 8}, {'s', 15}}.at(rounds[round]);
      std::fill_n(each.series.at("latency_ns").begin(), late, 1'000'000);
    });
  }
  return record;
}

TEST(FurtherRounds, OnlyOneUndecidedRoundInSixIsOutvoted) {
  for (const auto& [rounds, verdict] : {std::pair{"hu", "inconclusive"},
                                        {"huhh", "inconclusive"},
                                        {"huhhhh", "pass"},
                                        {"huhhuh", "inconclusive"},
                                        {"hshhhh", "inconclusive"},
                                        {"usssss", "fail"},
                                        {"hsssss", "inconclusive"},
                                        {"sshhhh", "fail"}}) {
    EXPECT_EQ(with_rounds(rounds).verdict(start_check), verdict) << rounds;
  }
}

TEST(FurtherRounds, OneSlowPhaseInSixRoundsIsOutvotedHoweverClearItIs) {
  const experiment::CuptiResidue residue;
  for (const auto& [rounds, verdict] : {std::pair{"hshh", "inconclusive"},
                                        {"hshhhh", "pass"},
                                        {"hshhsh", "inconclusive"},
                                        {"hsssss", "fail"},
                                        {"hssshs", "inconclusive"},
                                        {"sshhhh", "fail"}}) {
    Synthetic record;
    for (int round = 0; const char letter : std::string_view{rounds}) {
      if (round >= round_count) {
        record.repeat(residue, round % round_count, round);
      }
      record.add(residue, round++, "finalized_ns", letter == 's' ? 2500 : 0);
    }
    EXPECT_EQ(record.verdict("overhead.after_finalize"), verdict) << rounds;
  }
}

TEST(FurtherRounds, ACrashOrAnImpossibleSampleInOneIsAnError) {
  EXPECT_EQ(with_rounds("hhhh").add(start, 3, "latency_ns", -1'000'000).verdict(start_check),
            "error");
  EXPECT_EQ(with_rounds("huhhhh").lose(start, 5, Status::error).verdict(start_check), "error");
}

TEST(FurtherRounds, OneOffenderInThemBreaksAnInvariant) {
  const experiment::SyncWait sync{experiment::SyncCall::stream};
  Synthetic record;
  for (int round = round_count; round < most_rounds; ++round) {
    record.repeat(sync, 0, round);
  }
  record.change(sync, 4, [](Measurement& each) { each.counts.at("early") = 1; });
  EXPECT_EQ(record.verdict("streams.sync_waits.stream"), "fail");
}

TEST(FurtherRounds, ADisturbanceInThemSpoilsOnlyTheChecksThatHadThem) {
  Synthetic record = with_rounds("huhhhh");
  record.repeat(experiment::Conditions{}, 0, 3)
      .add(experiment::Conditions{}, 3, "gpu_gap_ns", 2'400'000);
  EXPECT_EQ(record.outcome(start_check).cause.kind, CauseKind::gpu_neighbour);
  EXPECT_EQ(record.verdict("streams.next_call_waits"), "pass");
}

TEST(FurtherRounds, AreAskedOnlyForWhatIsUndecidedOnAQuietMachine) {
  EXPECT_THAT(undecided_experiments(judge(with_rounds("hh").record())), testing::IsEmpty());
  EXPECT_THAT(undecided_experiments(judge(with_rounds("ss").record())), testing::IsEmpty());
  Synthetic split = with_rounds("hs");
  EXPECT_THAT(undecided_experiments(judge(split.record())), testing::ElementsAre(start));
  split.add(experiment::Conditions{}, 0, "gpu_gap_ns", 2'400'000);
  EXPECT_THAT(undecided_experiments(judge(split.record())), testing::IsEmpty());
}

}  // namespace
}  // namespace gputime::altered
