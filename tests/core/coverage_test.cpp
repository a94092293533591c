// Each 99% interval must hold the truth in at least 98 of 100 trials.

#include "core/comparison.hpp"
#include "tests/support/simulation.hpp"

namespace gputime::test {
namespace {

constexpr int trials = 2000;
constexpr double least_coverage = 0.98;

class Coverage : public testing::TestWithParam<Shape> {
 protected:
  Samples draw(int count) { return chance.draw(GetParam(), count); }

  Chance chance;
  /// So many that their figures serve as the truth.
  Samples population = draw(200'000);
};

INSTANTIATE_TEST_SUITE_P(Shapes, Coverage, every_shape(), testing::PrintToStringParamName());

TEST_P(Coverage, OfAQuantile) {
  for (const auto& [probability, count] :
       {std::pair{0.5, fewest_samples}, {0.5, 31}, {0.25, 40}, {0.1, 100}, {0.9, 100}}) {
    const double truth = quantile(population, probability);
    EXPECT_GE(
        share_of(trials, [&, p = probability,
                          n = count] { return covers(estimate_quantile(draw(n), p), truth); }),
        least_coverage)
        << probability << " of " << count;
  }
}

TEST_P(Coverage, OfAMedianToWithinAStepOfTheClock) {
  const double truth = 10'300 + 200 * median(population);
  for (const double step : clock_steps_ns) {
    EXPECT_GE(share_of(trials,
                       [&] {
                         const Samples readings = each_of(draw(31), [&](double each) {
                           return chance.read(10'300 + 200 * each, step);
                         });
                         return covers(estimate_median(readings) - Estimate::around(0, step),
                                       truth);
                       }),
              least_coverage)
        << step;
  }
}

TEST_P(Coverage, OfAMean) {
  for (const int count : {31, 100}) {
    EXPECT_GE(share_of(trials, [&] { return covers(estimate_mean(draw(count)), 0); }),
              least_coverage)
        << count;
  }
}

TEST_P(Coverage, OfATrimmedMeanOfPairedDifferences) {
  for (const int count : {fewest_samples, 31, 124}) {
    EXPECT_GE(
        share_of(
            trials,
            [&] { return covers(Trimmed{differences(draw(count), draw(count))}.estimate(), 0); }),
        least_coverage)
        << count;
  }
}

TEST_P(Coverage, OfTheMeanByATrimmedFigure) {
  EXPECT_GE(share_of(trials,
                     [&] {
                       const Samples samples = draw(62);
                       return covers(holding_the_mean(Trimmed{samples}.estimate(), samples, {}), 0);
                     }),
            least_coverage);
}

TEST_P(Coverage, OfAShare) {
  const double limit = quantile(population, 0.9);
  EXPECT_GE(share_of(trials,
                     [&] {
                       return covers(
                           estimate_share(std::ranges::count_if(
                                              draw(50), [&](double each) { return each > limit; }),
                                          50),
                           0.1);
                     }),
            least_coverage);
}

TEST_P(Coverage, OfARatioOfMedians) {
  const auto times = [&](double middle) {
    return each_of(draw(31), [&](double each) { return middle * (1 + each / 20); });
  };
  EXPECT_GE(
      share_of(
          trials,
          [&] { return covers(estimate_median(times(3000)) / estimate_median(times(1000)), 3); }),
      least_coverage);
}

TEST_P(Coverage, OfADifferenceBetweenProcessesWhichIsSeldomCalledSlower) {
  for (const double spread : process_spreads) {
    for (const int count : {1, 2, 3, 5, 10}) {
      SCOPED_TRACE(testing::Message() << count << " a side, spread " << spread);
      const auto healthy = [&] {
        std::array<Figures, 2> sides;
        for (int index = 0; const double each : draw(2 * count)) {
          sides.at(index++ / count).runs.push_back({Estimate::exact(1e5 * (1 + spread * each))});
        }
        return compare(sides[0], sides[1], {.spread = 0.007}, {.share = 0.03}, 1e5);
      };
      constexpr int comparisons = 3 * trials;
      int covered = 0;
      int slower = 0;
      for (int trial = 0; trial < comparisons; ++trial) {
        const Difference found = healthy();
        covered += covers(found.rise, 0) ? 1 : 0;
        slower += found.verdict == Change::slower ? 1 : 0;
      }
      EXPECT_GE(covered, least_coverage * comparisons);
      // The manual publishes this miss. If all of OLD meets the lower level and all of NEW the
      // upper, nothing tells the figures from a true rise.
      const double parted =
          GetParam() == Shape::two_level && count == 3 ? std::pow(0.7 * 0.3, count) : 0;
      EXPECT_LE(slower, (error_rate + parted) * comparisons);
    }
  }
}

}  // namespace
}  // namespace gputime::test
