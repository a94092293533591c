// The times, comparisons and rankings of users' kernels, against a known truth.

#include "tests/support/simulation.hpp"

#include "library/measure/judging/kernel_comparison.hpp"
#include "tests/library/synthetic_ranking.hpp"

namespace gputime::test {
namespace {

class SimulatedKernels : public testing::TestWithParam<Shape> {
 protected:
  /// One process's record by gated events. Its calls differ by 1%.
  Timings timed(double mean_ns, double step) {
    constexpr double offset = 3000;
    SyntheticKernel kernel;
    kernel.without("host")
        .without("host_synced")
        .without("events")
        .without("cupti_concurrent")
        .without("cupti_serial");
    kernel.set("call", "clock_step_ns", std::llround(step));
    auto& series = kernel.part("events_gated").series;
    for (const auto& [key, time] : {std::pair{"reading_ns", mean_ns}, {"narrow_ns", 0.0}}) {
      series[key].clear();
      for (const double each : chance.draw(GetParam(), 31)) {
        series[key].push_back(std::llround(chance.read(offset + time * (1 + each / 100), step)));
      }
    }
    return kernel.timings();
  }

  Chance chance;
};

INSTANTIATE_TEST_SUITE_P(Shapes, SimulatedKernels, every_shape(),
                         testing::PrintToStringParamName());

TEST_P(SimulatedKernels, TheUncertaintyCoversTheMean) {
  for (const double step : clock_steps_ns) {
    for (const double truth : {5300.0, 1e5, 1e6}) {
      EXPECT_GE(share_of(300,
                         [&] {
                           const InNanoseconds found{timed(truth, step).calibrated()};
                           return std::abs(found.time - truth) <= found.uncertainty;
                         }),
                0.98)
          << truth << " in steps of " << step;
    }
  }
}

TEST_P(SimulatedKernels, UnchangedOnesFailAtMostOnceInAHundred) {
  for (const double spread : process_spreads) {
    int trial = 0;
    EXPECT_LE(
        share_of(
            900,
            [&] {
              const int processes = 1 + trial % 3;
              const double step = clock_steps_ns.at(trial++ / 3 % 3);
              std::array<std::vector<Timings>, 2> sides;
              for (int index = 0; const double each : chance.draw(GetParam(), 2 * processes)) {
                sides.at(index++ / processes).push_back(timed(1e5 * (1 + spread * each), step));
              }
              return own::KernelComparison{sides[0], sides[1]}.changes.at(0).code ==
                     ExitCode::violation;
            }),
        error_rate)
        << spread;
  }
}

TEST_P(SimulatedKernels, ARankingsIntervalCoversTheRatioOfTheMeans) {
  unsigned seed = 0;
  EXPECT_GE(share_of(200,
                     [&] {
                       const auto around = [&](double mean_ns) {
                         return [mean_ns, calls = chance.draw(GetParam(), 62)](int round) {
                           return mean_ns * (1 + calls.at(round) / 20);
                         };
                       };
                       SyntheticRanking rounds({{"a", around(1e5)}, {"b", around(1.02e5)}}, ++seed);
                       const Ratio ratio =
                           rounds.run(Method::events_gated, 62).ranking().ratio("b", "a");
                       return ratio.low <= 1.02 && 1.02 <= ratio.high;
                     }),
            0.98);
}

TEST_P(SimulatedKernels, ALoopsIntervalCoversItsMeanWheneverItStopped) {
  for (const double noise : {0.01, 0.05}) {
    EXPECT_GE(share_of(2000,
                       [&] {
                         Samples readings;
                         do {
                           for (const double each :
                                chance.draw(GetParam(), std::max(static_cast<int>(readings.size()),
                                                                 2 * fewest_samples))) {
                             readings.push_back(1 + noise * each);
                           }
                         } while (own::loop_time(readings).margin() > 0.02);
                         return covers(own::loop_time(readings), 1);
                       }),
              0.98)
        << noise;
  }
}

/// Three processes a side of a step with 1,153 kernels, whose loop waits for a host that differs by
/// 8%.
TEST_P(SimulatedKernels, AHostBoundStepIsGatedByBothTimes) {
  const auto exit_with = [&](double more_kernels, double slower_host) {
    std::array<std::vector<Timings>, 2> sides;
    const Samples hosts = chance.draw(GetParam(), 6);
    for (int index = 0; index < 6; ++index) {
      const double work = index < 3 ? 1 : more_kernels;
      SyntheticKernel step;
      step.launches(std::llround(1153 * work), std::llround(2000 * (1 + 0.002 * chance.normal())));
      step.set("cupti_concurrent", "queued_gap_ns", chance.normal() < 0 ? 1673 : 1836);
      step.loops_at(
          std::llround(30e6 * work * (index < 3 ? 1 : slower_host) * (1 + 0.08 * hosts[index])));
      sides.at(index / 3).push_back(step.timings());
    }
    return own::KernelComparison{sides[0], sides[1]}.changes.at(0).code;
  };
  EXPECT_GE(share_of(200, [&] { return exit_with(1.05, 1) == ExitCode::violation; }), 0.95);
  EXPECT_GE(share_of(200, [&] { return exit_with(1, 2) == ExitCode::violation; }), 0.95);
  EXPECT_GE(share_of(300, [&] { return exit_with(1, 1) == ExitCode::pass; }), 0.95);
  EXPECT_LE(share_of(600, [&] { return exit_with(1, 1) == ExitCode::violation; }), error_rate);
}

TEST(RareSlowCalls, CountInAHurriedTimeThoughThereAreOnlyTwo) {
  SyntheticKernel kernel(1'000'000);
  kernel.without_cupti().without("events").without("host_synced").with("call", "hurried", 1);
  auto& readings = kernel.part("events_gated").series["reading_ns"];
  readings.assign(10, 1'003'000);
  readings[4] = readings[9] = 3'003'000;
  EXPECT_NEAR(InNanoseconds{kernel.timings().calibrated()}.time, 1.4e6, 1e3);
}

TEST(RareSlowCalls, CountInTheTimeAndAreNoticed) {
  SyntheticKernel kernel(1'000'000);
  for (const char* method :
       {"host_synced", "events", "events_gated", "cupti_concurrent", "cupti_serial"}) {
    auto& readings = kernel.part(method).series["reading_ns"];
    for (std::size_t index = 1; index < readings.size(); index += 5) {
      readings[index] += 240'000;
    }
  }
  const InNanoseconds found{kernel.timings().calibrated()};
  EXPECT_NEAR(found.time, 1e6 + 240'000 * 6.0 / 31, 1);
  EXPECT_TRUE(kernel.timings().noticed(Notice::Kind::calls_differ));
}

}  // namespace
}  // namespace gputime::test
