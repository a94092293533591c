// `measure`, `rank`, `compare` and `audit` on real records, changed to imitate other healthy
// machines.

#include <gmock/gmock.h>

#include <set>

#include "core/clock_properties.hpp"
#include "core/files.hpp"
#include "core/ranges.hpp"
#include "library/audit/judging/timer_audit.hpp"
#include "library/measure/judging/kernel_comparison.hpp"
#include "library/measure/judging/ranking_verdicts.hpp"
#include "suites/timer_answers.hpp"
#include "tests/library/synthetic.hpp"
#include "tests/support/imitation.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {
namespace {

const Record& softmax_record() {
  static const Record record =
      load_record(source_path("tests/formats/own-kernel-1-softmax.gputime.json"));
  return record;
}

/// What CUPTI gives for that kernel on the real GPU, which is good to 0.3 µs.
double softmax_ns() {
  static const double time =
      InNanoseconds{own::calibrated_by(Method::cupti_concurrent, own::timings_of(softmax_record()))}
          .time;
  return time;
}

class ImitatedKernels : public testing::TestWithParam<Imitation> {
 protected:
  /// The softmax's record under another name, as if the kernel took `duration`.
  Record kernel_of(double duration, const std::string& name = "work") {
    Record record = softmax_record();
    for (Measurement& each : record.measurements) {
      each.experiment.replace(each.experiment.rfind('/') + 1, std::string::npos, name);
      if (each.experiment.starts_with("own/call/")) {
        each.counts.at("clock_step_ns") = std::llround(std::max(GetParam().gpu.size, 32.0));
        each.counts.at("launch_ns") =
            std::llround(GetParam().host * static_cast<double>(each.counts.at("launch_ns")));
      } else if (each.series.contains("narrow_ns")) {
        imitate_method(each, duration);
      }
    }
    return record;
  }

  /// As `do_bench` takes it: by gated events, without an inspection.
  static Record gated_only(Record record) {
    std::erase_if(record.measurements, [](const Measurement& each) {
      return !each.experiment.starts_with("own/call/") &&
             !each.experiment.starts_with("own/events_gated/");
    });
    return record;
  }

  Chance chance;

 private:
  void imitate_method(Measurement& method, double duration) {
    const Imitation& machine = GetParam();
    const bool by_host = method.experiment.starts_with("own/host_synced/");
    const double host = by_host || method.experiment.starts_with("own/events/") ? machine.host : 1;
    const Steps& on_gpu =
        method.experiment.starts_with("own/events") ? machine.events : machine.gpu;
    const Steps steps = by_host ? Steps{} : on_gpu;
    const auto read = [&](double own, double error) {
      return steps.read(own + pauses_in(own, machine, chance) + host * error, chance);
    };
    for (auto& [key, series] : method.series) {
      for (double place = 0; std::int64_t& sample : series) {
        const auto real = static_cast<double>(sample);
        // The narrow references last from 3 to 5 µs in turn, and the wide one about 8 µs.
        const double reference = key == "narrow_ns" ? 3000 + 2000 * place : 8100;
        if (key == "reading_ns") {
          sample = read(duration, real - softmax_ns());
        } else if (key == "idle_ns") {
          sample = read(0, real);
        } else {
          sample = read(reference, real) - machine.gpu.read(reference, chance);
        }
        place += 1 / static_cast<double>(series.size());
      }
    }
  }
};

// A wandering clock changes the truth, and sm_clock_test.cpp has its share of the uncertainty.
const auto machine_name = testing::PrintToStringParamName();
INSTANTIATE_TEST_SUITE_P(Coarse, ImitatedKernels, testing::ValuesIn(coarse_machines), machine_name);
INSTANTIATE_TEST_SUITE_P(Displays, ImitatedKernels,
                         testing::ValuesIn(unsteady_machines.begin() + 1, unsteady_machines.end()),
                         machine_name);
INSTANTIATE_TEST_SUITE_P(Hosts, ImitatedKernels, testing::ValuesIn(other_hosts), machine_name);

/// From 1 µs to 100 µs, at many points of any step.
Samples kernel_durations() {
  Samples all{1000};
  while (all.back() < 100e3) {
    all.push_back(all.back() * 1.1);
  }
  return all;
}

TEST_P(ImitatedKernels, HaveATimeWhoseUncertaintyCoversTheTruth) {
  for (const double truth : kernel_durations()) {
    const Timings timings = own::timings_of(kernel_of(truth));
    EXPECT_EQ(own::exit_code_of(timings), ExitCode::pass);
    EXPECT_GT(InNanoseconds{timings.calibrated()}.time, 0) << truth;
    EXPECT_FALSE(timings.noticed(Notice::Kind::calls_differ) && GetParam().pause_ns == 0) << truth;
    for (const Timing& timing : timings.methods) {
      if (timing.method != Method::host) {
        const InNanoseconds found{timing.calibrated};
        EXPECT_NEAR(found.time, truth, found.uncertainty) << name(timing.method);
      }
    }
  }
}

TEST_P(ImitatedKernels, GetNoTimeFromGatedEventsAloneThatIsZeroOrWrong) {
  for (const double truth : kernel_durations()) {
    const auto time = own::timings_of(gated_only(kernel_of(truth))).calibrated();
    // Without one, the call goes on to CUPTI.
    if (time || truth > 12e3) {
      const InNanoseconds found{time};
      EXPECT_GT(found.time, 0) << truth;
      EXPECT_NEAR(found.time, truth, found.uncertainty);
    }
  }
}

TEST_P(ImitatedKernels, ThatLaunchNothingGetNoTime) {
  for (int trial = 0; trial < 10; ++trial) {
    // Two events with nothing between them read 1.9 µs less than around a kernel.
    EXPECT_FALSE(own::timings_of(gated_only(kernel_of(-1900))).calibrated());
  }
  if (GetParam().events.size > coarsest_healthy_step_ns) {
    Record within_a_step = gated_only(kernel_of(0));
    std::ranges::fill(within_a_step.measurements.back().series.at("reading_ns"), 0);
    EXPECT_FALSE(own::timings_of(within_a_step).calibrated());
  }
}

TEST_P(ImitatedKernels, AreRankedWithAnIntervalThatCoversTheirRatio) {
  for (const double truth : kernel_durations()) {
    // Often on either side of a step, and often on the same one.
    const double longer = truth + 700;
    Record both = gated_only(kernel_of(truth, "a"));
    append(both.measurements, gated_only(kernel_of(longer, "b")).measurements);
    both.measurements.push_back(
        {.experiment = "own/ranking/synthetic", .counts = {{"margin_ppm", 5000}, {"turn", 1}}});
    if (const auto ratio = own::ranking_of(both).pair("b", "a").ratio; ratio || truth > 12e3) {
      const Ratio found = ratio.value_or(Ratio{});
      EXPECT_TRUE(found.low <= longer / truth && longer / truth <= found.high) << truth;
    }
  }
}

TEST_P(ImitatedKernels, ThatCrossAStepAreNoRegression) {
  // At 50 µs one step of 2 µs is above the threshold, and these 0.2 µs are far below it.
  for (double truth = 50e3; truth < 52.1e3;) {
    const Timings before = own::timings_of(gated_only(kernel_of(truth)));
    const Timings after = own::timings_of(gated_only(kernel_of(truth += 200)));
    const own::KernelComparison comparison(std::vector(3, before), std::vector(3, after));
    EXPECT_NE(comparison.changes.at(0).code, ExitCode::violation) << truth;
  }
}

class ImitatedAudits : public testing::TestWithParam<Imitation> {};
INSTANTIATE_TEST_SUITE_P(Coarse, ImitatedAudits, testing::ValuesIn(coarse_machines), machine_name);

TEST_P(ImitatedAudits, KeepTheirVerdicts) {
  Chance chance;
  for (const auto& file :
       std::filesystem::directory_iterator{source_path("benchmarks/recordings/audits")}) {
    const Record real = load_record(file.path());
    Record changed = real;
    // These put events around each call. At worst, all of their readings are on one step.
    const bool by_events =
        std::set<std::string>{"triton", "inductor", "events", "cupy"}.contains(real.timer.name);
    for (Measurement& each : changed.measurements) {
      for (auto& [key, series] : each.series) {
        for (std::size_t trial = 0; trial < series.size(); ++trial) {
          const auto sample = static_cast<double>(series[trial]);
          if (key.ends_with("_ns")) {
            series[trial] = GetParam().gpu.read(sample, chance);
          } else if (key == "answer_digits" && by_events) {
            const double digit_ns = auditing::stated_unit(real).value *
                                    std::pow(10, each.series.at("answer_exponent").at(trial));
            series[trial] = std::llround(
                static_cast<double>(GetParam().events.read(sample * digit_ns, chance)) / digit_ns);
          }
        }
      }
    }
    const auto before = auditing::judge_audit(real);
    const auto after = auditing::judge_audit(changed);
    EXPECT_EQ(after.judgement.exit_code(), before.judgement.exit_code()) << real.timer.name;
    EXPECT_EQ(after.blind_spots(), before.blind_spots()) << real.timer.name;
  }
}

}  // namespace
}  // namespace gputime::test
