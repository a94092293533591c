#include "library/measure/rounds.hpp"

#include <gmock/gmock.h>

namespace gputime::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

/// Each turn of a candidate takes a fixed time. Those in `undecided` never have enough.
struct FakeSampler final : own::Sampler {
  explicit FakeSampler(std::vector<Nanoseconds> lengths) : turns(std::move(lengths)) {}

  Nanoseconds take_turn(std::size_t candidate) override {
    ++taken.at(candidate);
    return turns.at(candidate);
  }
  own::CandidateSet finish_batch() override {
    totals.push_back(taken.front());
    return undecided;
  }
  FakeSampler& under(const Options& options) {
    own::take_rounds(*this, own::CandidateSet(turns.size(), true), own::Limits{options});
    return *this;
  }

  std::vector<Nanoseconds> turns;
  std::vector<int> taken = std::vector<int>(turns.size());
  own::CandidateSet undecided = own::CandidateSet(turns.size(), true);
  /// The first candidate's rounds after each batch.
  std::vector<int> totals;
};

TEST(Rounds, BatchesDoubleUpToTheMostSamples) {
  EXPECT_THAT(FakeSampler({1us}).under({.max_samples = 200}).totals, ElementsAre(31, 62, 124, 200));
}

TEST(Rounds, NineAreTakenHoweverShortTheTimeAndTwoInAHurry) {
  EXPECT_THAT(FakeSampler({1s}).under({}).totals, ElementsAre(9));
  EXPECT_THAT(FakeSampler({1s}).under({.hurry = true}).totals, ElementsAre(2));
}

TEST(Rounds, ASlowCandidateTakesNoneFromTheRest) {
  EXPECT_THAT(FakeSampler({100us, 1s, 100us}).under({}).taken, ElementsAre(1000, 9, 1000));
}

TEST(Rounds, ACandidateWhosePairsAreDecidedLeaves) {
  FakeSampler sampler({1us, 1us, 1us});
  sampler.undecided = {true, false, true};
  EXPECT_THAT(sampler.under({.max_samples = 124}).taken, ElementsAre(124, 31, 124));
}

}  // namespace
}  // namespace gputime::test
