// From paired readings to a ranking. The durations are synthetic, and the timers' errors are real.

#include <gmock/gmock.h>

#include "core/errors.hpp"
#include "tests/library/synthetic_ranking.hpp"

namespace gputime::test {
namespace {

using Standing = Ranking::Verdict;
constexpr auto always = SyntheticRanking::always;
constexpr Method by_gate = Method::events_gated;
constexpr Method by_cupti = Method::cupti_concurrent;

SyntheticRanking two_of(double first, double second, unsigned seed = 1) {
  return SyntheticRanking{{{"a", always(first)}, {"b", always(second)}}, seed};
}

TEST(Ranking, FindsOnePercentOfTenMicrosecondsWhereverTheGatesStepFalls) {
  int found = 0;
  for (unsigned trial = 0; trial < 100; ++trial) {
    const double base = 10'000 + 2 * trial;
    const Ranking ranking = two_of(base, 1.01 * base, trial).until_decided();
    const Ratio ratio = ranking.ratio("b", "a");
    EXPECT_TRUE(ratio.low <= 1.01 && 1.01 <= ratio.high) << trial;
    found += ranking.winner == "a" ? 1 : 0;
  }
  EXPECT_GE(found, 95);
}

TEST(Ranking, EqualsGetNoWinnerEvenWhileTheClockDrifts) {
  const auto drifting = [](int round) { return 10'000 + 8.0 * round; };
  int same = 0;
  for (unsigned trial = 0; trial < 100; ++trial) {
    const Ranking ranking =
        SyntheticRanking{{{"a", drifting}, {"b", drifting}}, trial}.until_decided();
    EXPECT_EQ(ranking.winner, std::nullopt) << trial;
    same += ranking.verdict("a", "b") == Standing::same ? 1 : 0;
  }
  EXPECT_GE(same, 95);
}

TEST(Ranking, GatedEventsClaimNothingWithinTheirStep) {
  // Both round to one step, though they differ by 1.8%. The next two differ by a step and by 2 ns.
  for (const auto& [first, second] : {std::pair{9910, 10'090}, {10'099, 10'101}}) {
    SyntheticRanking rounds = two_of(first, second);
    const Ranking::Pair pair = rounds.run(by_gate, 1000).ranking().pair("b", "a");
    EXPECT_EQ(pair.verdict, Standing::unclear) << first;
    EXPECT_THAT(pair.remark, testing::HasSubstr("events_gated cannot resolve less than 216 ns"));
    EXPECT_EQ(own::next_step(rounds.record, by_gate), own::RankingStep::finer_method);
  }
}

TEST(Ranking, AClearCaseStopsAtTheFirstLook) {
  const Ranking ranking = SyntheticRanking{
      {{"a", always(30e3)},
       {"b", always(10e3)},
       {"c", always(20e3)}}}.until_decided();
  EXPECT_EQ(ranking.rounds, 31);
  EXPECT_EQ(ranking.method, by_gate);
  EXPECT_EQ(ranking.winner, "b");
  EXPECT_EQ(ranking.candidates.at(1).name, "c");
  EXPECT_EQ(ranking.verdict("c", "a"), Standing::faster);
  EXPECT_EQ(ranking.verdict("a", "c"), Standing::slower);
  EXPECT_EQ(ranking.verdict("a", "a"), Standing::same);
  EXPECT_NEAR(ranking.ratio("a", "b").value, 3, 0.05);
  EXPECT_DOUBLE_EQ(ranking.ratio("b", "a").low, 1 / ranking.ratio("a", "b").high);
  EXPECT_THROW(static_cast<void>(ranking.verdict("a", "d")), std::out_of_range);
}

TEST(Ranking, NoiseIsUnclearAndNotTheSame) {
  const auto noisy = [](int round) { return 100e3 + (round * 7 % 11 - 5) * 2e3; };
  SyntheticRanking rounds{{{"a", always(100e3)}, {"b", noisy}}};
  const Ranking::Pair pair = rounds.run(by_gate, 31).ranking().pair("b", "a");
  EXPECT_EQ(pair.verdict, Standing::unclear);
  EXPECT_THAT(pair.remark, testing::HasSubstr("max_samples"));
  EXPECT_EQ(own::next_step(rounds.record, by_gate), own::RankingStep::more_rounds);
}

TEST(Ranking, CuptiDoesNotOverruleGatedEvents) {
  SyntheticRanking rounds = two_of(10e3, 10e3);
  rounds.run(by_gate, 124).run(by_cupti, 31);
  EXPECT_EQ(rounds.ranking().method, by_cupti);
  // Tracing slows a kernel of many short blocks.
  for (std::int64_t& reading : rounds.part("cupti_concurrent", "b").series["reading_ns"]) {
    reading += 2000;
  }
  EXPECT_EQ(rounds.ranking().method, by_gate);
  EXPECT_EQ(rounds.ranking().winner, std::nullopt);
}

TEST(Ranking, WorkThatDidNotRunWholeCannotWin) {
  for (const auto& [which, count, value] : {std::tuple{"inspection", "failed", 1},
                                            {"inspection", "escaped", 1},
                                            {"call", "first_tail_ns", 600'000}}) {
    SyntheticRanking rounds = two_of(2e3, 20e3);
    rounds.run(by_gate, 31).part(which, "a").counts[count] = value;
    const Ranking ranking = rounds.ranking();
    EXPECT_EQ(ranking.verdict("a", "b"), Standing::unclear) << count;
    EXPECT_THAT(ranking.pair("b", "a").remark, testing::StartsWith("a: "));
    EXPECT_EQ(ranking.candidates.front().name, "b") << count;
  }
}

TEST(Ranking, WorkOnAnotherStreamIsRankedByCupti) {
  SyntheticRanking rounds = two_of(2e3, 20e3);
  rounds.run(by_gate, 31).part("inspection", "a").counts["escaped"] = 1;
  EXPECT_EQ(own::next_step(rounds.record, by_gate), own::RankingStep::another_method);
  EXPECT_THROW(static_cast<void>(rounds.ranking().ratio("a", "b")), std::runtime_error);
  EXPECT_EQ(rounds.run(by_cupti, 31).ranking().winner, "a");
}

TEST(Ranking, WorkInEveryEighthCallCountsWithItsMean) {
  const auto rare = [](int round) { return round % 8 == 0 ? 800e3 : 2e3; };
  const Ranking ranking =
      SyntheticRanking{{{"rare", rare}, {"even", always(20e3)}}}.until_decided();
  EXPECT_EQ(ranking.winner, "even");
}

TEST(Ranking, RareLongCallsAreNotTrimmedIntoTheSame) {
  for (const auto& [usual, rare, every] :
       {std::tuple{100e3, 1e6, 16}, {1e6, 1.2e6, 6}, {100e3, 114e3, 6}}) {
    const auto uneven = [usual = usual, rare = rare, every = every](int round) {
      return round % every == 0 ? rare : usual;
    };
    const Ranking ranking = SyntheticRanking{{{"a", always(usual)}, {"b", uneven}}}.until_decided();
    EXPECT_THAT(ranking.verdict("b", "a"), testing::AnyOf(Standing::slower, Standing::unclear))
        << rare;
  }
}

TEST(Ranking, NearEqualsOfAnyLengthReachTheFinerMethod) {
  for (const auto& [first, second] : {std::pair{44e3, 44e3}, {100e3, 100.35e3}}) {
    EXPECT_EQ(two_of(first, second).until_decided().verdict("b", "a"), Standing::same) << first;
  }
}

TEST(Ranking, ACandidateThatLaunchesNothingDoesNotHoldUpTheRest) {
  SyntheticRanking rounds{{{"a", always(10e3)}, {"b", always(20e3)}, {"idle", always(-1800)}}};
  rounds.run(by_gate, 31).part("inspection", "idle").counts["kernels"] = 0;
  EXPECT_EQ(own::next_step(rounds.record, by_gate), own::RankingStep::nothing);
  // Without an inspection it may be on another stream.
  rounds.part("inspection", "idle").status = Status::unsupported;
  EXPECT_EQ(own::next_step(rounds.record, by_gate), own::RankingStep::another_method);
}

TEST(Ranking, ABrokenRecordIsBadInput) {
  const auto expect_refusal = [](const std::function<void(SyntheticRanking&)>& damage,
                                 const char* cause) {
    SyntheticRanking rounds = two_of(1e3, 2e3);
    damage(rounds.run(by_gate, 31));
    EXPECT_THAT([&] { static_cast<void>(rounds.ranking()); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  };
  expect_refusal(
      [](auto& rounds) { rounds.part("events_gated", "a").series["reading_ns"].pop_back(); },
      "differ in length");
  expect_refusal([](auto& rounds) { rounds.part("call", "a").experiment = "own/call/b"; },
                 "different names");
  expect_refusal([](auto& rounds) { rounds.part("ranking", "synthetic").counts["turn"] = 0; },
                 "whole rounds");
  expect_refusal([](auto& rounds) { rounds.part("ranking", "synthetic").counts["turn"] = 31; },
                 "whole rounds");
  expect_refusal(
      [](auto& rounds) { rounds.part("ranking", "synthetic").counts.erase("margin_ppm"); },
      "margin_ppm");
  expect_refusal(
      [](auto& rounds) { rounds.part("ranking", "synthetic").counts["margin_ppm"] = 1'000'000; },
      "margin");
  expect_refusal([](auto& rounds) { rounds.part("events_gated", "c"); }, "no candidate");
}

}  // namespace
}  // namespace gputime::test
