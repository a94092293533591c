#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <random>

#include "core/record_json.hpp"
#include "core/statistics.hpp"

namespace gputime {
namespace {

/// Seeded, unless RC_PARAMS asks for another seed.
bool holds(void (*property)()) {
  setenv("RC_PARAMS", "seed=1 max_success=200", 0);
  return rc::check(property);
}

int between(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

std::vector<std::int64_t> any_integers() {
  return *rc::gen::arbitrary<std::vector<std::int64_t>>();
}

/// With ties, as a clock with a step gives.
Samples any_samples() {
  const int step = between(1, 1000);
  Samples samples(between(1, 100));
  std::ranges::generate(samples, [&] { return step * between(-20, 100); });
  return samples;
}

double any_probability() { return between(0, 100) / 100.0; }

bool contains(const Estimate& estimate, double value) {
  return estimate.low <= value && value <= estimate.high;
}

TEST(Quantile, LiesWithinItsIntervalAndSplitsTheSamples) {
  EXPECT_TRUE(holds([] {
    const Samples samples = any_samples();
    const double probability = any_probability();
    const Estimate estimate = estimate_quantile(samples, probability);
    RC_ASSERT(contains(estimate, estimate.value));
    RC_ASSERT(estimate.value == quantile(samples, probability));
    const auto below = std::ranges::count_if(samples, [&](double x) { return x < estimate.value; });
    const auto above = std::ranges::count_if(samples, [&](double x) { return x > estimate.value; });
    const auto size = static_cast<double>(samples.size());
    RC_ASSERT(static_cast<double>(below) <= probability * size + 1);
    RC_ASSERT(static_cast<double>(above) <= (1 - probability) * size + 1);
  }));
}

TEST(Median, IgnoresOrderAndMirrors) {
  EXPECT_TRUE(holds([] {
    Samples samples = any_samples();
    const Estimate before = estimate_median(samples);
    std::ranges::reverse(samples);
    RC_ASSERT(estimate_median(samples) == before);
    RC_ASSERT(estimate_median(differences(Samples(samples.size()), samples)) == before * -1);
  }));
}

TEST(Median, IsNotMovedByHowLargeAnOutlierIs) {
  EXPECT_TRUE(holds([] {
    Samples samples = any_samples();
    RC_PRE(samples.size() >= 12U);
    const Estimate before = estimate_median(samples);
    *std::ranges::max_element(samples) = 1e18;
    RC_ASSERT(estimate_median(samples) == before);
  }));
}

TEST(Arithmetic, CoversEveryPairOfValuesInItsOperands) {
  EXPECT_TRUE(holds([] {
    const auto around = [](double value) {
      return Estimate{value + between(0, 5), value - between(0, 50), value + between(5, 50)};
    };
    const double left = between(-100, 100);
    const double right = between(1, 100);
    const double factor = between(-9, 9);
    RC_ASSERT(contains(around(left) - around(right), left - right));
    RC_ASSERT(contains(around(left) / around(right), left / right));
    RC_ASSERT(contains(around(left) * factor, left * factor));
    RC_ASSERT(contains(magnitude(around(left)), std::abs(left)));
  }));
}

TEST(SampleSummary, AgreesWithTheDefinitions) {
  EXPECT_TRUE(holds([] {
    const Samples samples = any_samples();
    RC_PRE(samples.size() > 1U);
    const auto size = static_cast<double>(samples.size());
    const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / size;
    double squares = 0;
    for (const double sample : samples) {
      squares += (sample - mean) * (sample - mean);
    }
    const SampleSummary summary = summarise(samples);
    RC_ASSERT(summary.min == std::ranges::min(samples));
    RC_ASSERT(summary.max == std::ranges::max(samples));
    // Rounding, in sums of a hundred values of up to 1e5.
    RC_ASSERT(std::abs(summary.mean - mean) < 1e-6);
    RC_ASSERT(std::abs(summary.deviation - std::sqrt(squares / (size - 1))) < 1e-6);
  }));
}

/// The exact chance of a miss, summed over every outcome.
TEST(Coverage, AShareIsMissedNoMoreOftenThanStated) {
  EXPECT_TRUE(holds([] {
    const int trials = between(1, 60);
    const double share = between(1, 999) / 1000.0;
    double chance = std::pow(1 - share, trials);
    double missed = 0;
    for (int hits = 0; hits <= trials; ++hits) {
      missed += contains(estimate_share(hits, trials), share) ? 0 : chance;
      chance *= share / (1 - share) * (trials - hits) / (hits + 1);
    }
    RC_ASSERT(missed <= error_rate);
  }));
}

/// Synthetic samples with a long tail, whose true quantiles are known.
TEST(Coverage, AQuantileIsMissedAboutAsOftenAsStated) {
  constexpr int trials = 10'000;
  std::mt19937_64 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat.
  const auto pareto = [](double probability) { return 1 / (1 - probability); };
  for (const auto& [count, probability] :
       {std::pair{8, 0.5}, {51, 0.5}, {61, 0.25}, {150, 0.9}, {301, 0.5}}) {
    int misses = 0;
    Samples samples(count);
    for (int trial = 0; trial < trials; ++trial) {
      for (double& sample : samples) {
        sample = pareto(std::ldexp(static_cast<double>(random() >> 11), -53));
      }
      misses += contains(estimate_quantile(samples, probability), pareto(probability)) ? 0 : 1;
    }
    // Three deviations of the count above. Below, whole ranks make the interval a little wide.
    const double stated = error_rate * trials;
    EXPECT_LE(misses, stated + 3 * std::sqrt(stated)) << count << " samples";
    EXPECT_GE(misses, stated / 4) << count << " samples";
  }
}

std::string any_text() {
  using namespace std::string_view_literals;
  constexpr std::array pieces{"a"sv,  "7"sv, " "sv, R"(")"sv, R"(\)"sv, "\n"sv,     "\0"sv,
                              "{}"sv, ","sv, "µ"sv, "\x1b"sv, "😀"sv,   "\uFEFF"sv, "null"sv};
  std::string text;
  for (int length = between(0, 6); length > 0; --length) {
    text += pieces.at(between(0, pieces.size() - 1));
  }
  return text;
}

Measurement any_measurement() {
  Measurement measurement{
      .experiment = any_text(),
      .round = between(0, round_count - 1),
      .worker = between(0, 99),
      .status = enumerators<Status>.at(between(0, enumerators<Status>.size() - 1)).value,
      .problem = any_text()};
  for (int keys = between(0, 3); keys > 0; --keys) {
    measurement.series[any_text()] = any_integers();
    measurement.counts[any_text() + "_ns"] = *rc::gen::arbitrary<std::int64_t>();
    measurement.count_offender({measurement.experiment, any_text()}, any_text());
  }
  return measurement;
}

TEST(Record, SurvivesTheRoundTrip) {
  EXPECT_TRUE(holds([] {
    const auto large = [] { return *rc::gen::arbitrary<std::int64_t>(); };
    Record record{
        .tool_version = any_text(),
        .catalogue_version = between(1, 9),
        .started = any_text(),
        .elapsed = std::chrono::seconds{between(0, 99'999)},
        .level = enumerators<Level>.at(between(0, 1)).value,
        .selection = {any_text(), any_text()},
        .seed = static_cast<std::uint32_t>(large()),
        .fault = any_text(),
        .host = {any_text(), any_text(), any_text(), any_text(), {{any_text(), any_text()}}},
        .gpu = {between(0, 7), any_text(), any_text(), any_text(), between(0, 999), large(),
                large(), large(), large()},
        .visible_gpus = between(0, 8),
        .software = {any_text(), any_text(), any_text(), any_text(), any_text()}};
    std::generate_n(std::back_inserter(record.measurements), between(0, 4), any_measurement);
    RC_ASSERT(parse_record(serialise(record)) == record);
  }));
}

TEST(Record, IsNotLostToBytesThatAreNotText) {
  EXPECT_TRUE(holds([] {
    Record record{.catalogue_version = 1, .measurements = {any_measurement()}};
    for (int length = between(1, 8); length > 0; --length) {
      record.host.name += static_cast<char>(between(0, 255));
    }
    RC_ASSERT(parse_record(serialise(record)).measurements == record.measurements);
  }));
}

}  // namespace
}  // namespace gputime
