#include "library/measure/sample_budget.hpp"

#include <gmock/gmock.h>

namespace gputime::test {
namespace {

/// How many samples there are after each batch, if none is precise enough.
std::vector<int> totals_under(const Options& options) {
  std::vector<int> totals;
  int taken = 0;
  for (own::SampleBudget budget(options); budget.start_batch(); totals.push_back(taken)) {
    do {
      ++taken;
    } while (budget.count_one());
  }
  return totals;
}

TEST(SampleBudget, BatchesDoubleUpToTheMostSamples) {
  EXPECT_THAT(totals_under({.max_samples = 200, .time_limit = std::chrono::hours{1}}),
              testing::ElementsAre(31, 62, 124, 200));
}

TEST(SampleBudget, NineAreTakenHoweverShortTheTime) {
  EXPECT_THAT(totals_under({.time_limit = Microseconds{0}}), testing::ElementsAre(9));
}

}  // namespace
}  // namespace gputime::test
