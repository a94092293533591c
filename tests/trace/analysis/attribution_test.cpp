#include <gmock/gmock.h>

#include <set>

#include "tests/trace/analysis/training_loop.hpp"
#include "trace/output/trace_report.hpp"

namespace gputime::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

trace::RangeSummary range_named(const Analysis& analysis, std::string_view label) {
  const auto& ranges = analysis.profile.ranges.longest;
  const auto found = std::ranges::find_if(
      ranges, [&](const auto& range) { return analysis.profile.name(range) == label; });
  return ranges.at(found - ranges.begin());
}

std::string report_on(const Analysis& analysis) {
  return text_of(trace::trace_report(analysis.traced).document(), {});
}

TEST(SyntheticAttribution, BackwardOwnsTheWorkOfItsHelperThread) {
  constexpr double pass_us =
      SyntheticTraining::steps * SyntheticTraining::layers * SyntheticTraining::kernel_us;
  for (const bool names_operators : {false, true}) {
    const Analysis analysis(SyntheticTraining{.names_operators = names_operators}.run());
    EXPECT_EQ(us(range_named(analysis, "backward").tables.work.total), pass_us);
    EXPECT_EQ(us(range_named(analysis, "backward").helper_thread_work), pass_us);
    EXPECT_EQ(us(range_named(analysis, "forward").tables.work.total), pass_us);
    EXPECT_EQ(us(range_named(analysis, "forward").helper_thread_work), 0);
    EXPECT_EQ(us(range_named(analysis, "step N").tables.work.total), 2 * pass_us);
    EXPECT_THAT(report_on(analysis), HasSubstr("That it belongs to this range is inferred"));
  }
}

TEST(SyntheticAttribution, AThreadWithWorkOfItsOwnIsNoHelper) {
  SyntheticProgram program;
  program.thread = 8;
  program.line("open 100 0 8 serve");
  program.thread = 7;
  program.range("idle", [&] {
    program.thread = 8;
    program.launch("served", 50, 500);
  });
  program.now += 10;
  program.line(fmt::format("close 100 {}", std::llround(program.now * 1e3)));
  // Nor does a loader's range take the main thread's work.
  program.thread = 9;
  program.range("load", [&] {
    program.thread = 7;
    program.launch("trained", 70, 500);
  });
  const Analysis analysis(program);
  EXPECT_EQ(us(range_named(analysis, "serve").tables.work.total), 50);
  EXPECT_EQ(us(range_named(analysis, "idle").tables.work.total), 0);
  EXPECT_EQ(us(range_named(analysis, "load").tables.work.total), 0);
}

TEST(SyntheticAttribution, OperatorsGetOneRowEach) {
  const Analysis analysis(SyntheticTraining{.names_operators = true}.run());
  const trace::RangeSummary product = range_named(analysis, "aten::mm");
  EXPECT_TRUE(product.is_operator);
  EXPECT_EQ(product.count, SyntheticTraining::steps * SyntheticTraining::layers);
  EXPECT_THAT(report_on(analysis), AllOf(HasSubstr("GPU work by operator"),
                                         testing::ContainsRegex("400 +aten::mm_backward"),
                                         testing::Not(HasSubstr("op_id"))));
}

TEST(SyntheticAttribution, OnlyCountersAreTakenOutOfLabels) {
  SyntheticProgram program;
  for (int step = 0; step < 20; ++step) {
    for (const std::string& name :
         {fmt::format("resnet50 step {}", step), fmt::format("conv{}d", step % 3 + 1),
          fmt::format("layer {}", step % 3), fmt::format("fc{}", step % 2)}) {
      program.range(name, [&] { program.now += 1; });
    }
  }
  const Analysis analysis(program);
  std::set<std::string> labels;
  for (const trace::RangeSummary& range : analysis.profile.ranges.longest) {
    labels.insert(analysis.profile.name(range));
  }
  EXPECT_THAT(labels, ElementsAre("conv1d", "conv2d", "conv3d", "fc0", "fc1", "layer 0", "layer 1",
                                  "layer 2", "resnet50 step N"));
}

TEST(SyntheticAttribution, StepsAreOneLabelEvenIfEachEpochNumbersThemAnew) {
  SyntheticProgram program;
  for (int turn = 0; turn < 100; ++turn) {
    program.range(fmt::format("Train_Step #{}", turn % 10), [&] { program.now += 1; });
    program.range(fmt::format("block {} batch=32", turn % 10), [&] { program.now += 1; });
    program.range(fmt::format("batch={}", 1 << turn % 10), [&] { program.now += 1; });
  }
  const Analysis analysis(program);
  EXPECT_EQ(range_named(analysis, "Train_Step #N").count, 100U);
  EXPECT_EQ(range_named(analysis, "block 3 batch=32").count, 10U);
  EXPECT_EQ(range_named(analysis, "batch=64").count, 10U);
}

TEST(SyntheticAttribution, StepsFollowTheGpuAndTheOddOnesAreNamed) {
  const SyntheticTraining training{.before_step = [](SyntheticProgram& program, int step) {
    if (step == 30) {
      program.wait();
      program.range("checkpoint", [&] { program.now += 50'000; });
    }
  }};
  const Analysis analysis(training.run());
  const trace::LoopSteps steps = analysis.profile.steps.value_or(trace::LoopSteps{});
  EXPECT_EQ(analysis.profile.names.at(steps.name), "step N");
  EXPECT_EQ(steps.count, SyntheticTraining::steps);
  // On the host, a step takes only 400 µs. Each launch of the synthetic program adds 0.1 µs.
  EXPECT_NEAR(us(steps.median.parts.total()), SyntheticTraining::step_us, 2);
  EXPECT_EQ(steps.worst.number, 31) << "the first step is the warm-up";
  ASSERT_EQ(steps.odd.size(), 2);
  EXPECT_EQ(steps.odd[0].number, 1);
  EXPECT_EQ(analysis.profile.name(steps.odd[1]), "step 30");
  EXPECT_EQ(steps.grown_part(steps.odd[1]), trace::AccountPart::outside_cuda);
}

TEST(SyntheticAttribution, SpanBusyTimeAndSumAreKeptApart) {
  for (const bool one_stream : {true, false}) {
    SyntheticProgram program;
    program.range("pairs", [&] {
      for (int pair = 0; pair < 200; ++pair) {
        const double start = 100 + pair * 520;
        program.stream = 1;
        program.kernel("producer", program.call("cudaLaunchKernel_v7000", 4), start, 500);
        program.stream = one_stream ? 1 : 2;
        program.kernel("consumer", program.call("cudaLaunchKernelExC_v11060", 4), start + 1, 509);
      }
      program.wait();
    });
    const Analysis analysis(program);
    const trace::RangeSummary range = range_named(analysis, "pairs");
    EXPECT_EQ(us(range.tables.work.total), 200 * 1009);
    EXPECT_EQ(us(range.gpu_busy), 200 * 510);
    EXPECT_EQ(us(range.gpu_span), 200 * 520 - 10);
    const auto& [missing, warnings, notes] = analysis.findings;
    EXPECT_EQ(ids(warnings), std::vector<std::string>(one_stream, "overlap"));
    EXPECT_THAT(with_id(one_stream ? warnings : notes, "overlap").headline,
                HasSubstr("add up to 202 ms, but they ran within 102 ms"));
    EXPECT_LE(with_id(notes, "wait").explained, range.host);
  }
}

TEST(SyntheticAttribution, ARangeThatOnlyCoveredACaptureSaysSo) {
  SyntheticProgram program;
  program.call("cudaStreamBeginCapture_v10000", 5);
  program.range("forward", [&] { repeat(3, [&] { program.call("cudaLaunchKernel_v7000", 5); }); });
  program.call("cudaStreamEndCapture_v10000", 5);
  const Analysis analysis(program);
  EXPECT_EQ(range_named(analysis, "forward").captured_launches, 3);
  EXPECT_THAT(report_on(analysis), HasSubstr("only covered a graph's capture: 3 kernels"));
}

TEST(SyntheticAttribution, FailedLaunchesLeadAndProbesAreANote) {
  SyntheticProgram program;
  program.call("cuPointerGetAttribute", 1, 1);
  program.call("cudaEventQuery_v3020", 1, 600);
  repeat(50, [&] {
    program.now += 1000;
    program.launch("clear", 2);
    program.call("cudaLaunchKernel_v7000", 2, 1);
  });
  const Analysis analysis(program);
  ASSERT_THAT(ids(analysis.findings.warnings), ElementsAre("failed_calls", "host_work"));
  EXPECT_EQ(analysis.findings.warnings[0].evidence,
            "cudaLaunchKernel returned cudaErrorInvalidValue (1) 50 times.");
  EXPECT_EQ(with_id(analysis.findings.notes, "failed_calls").evidence,
            "cuPointerGetAttribute returned cudaErrorInvalidValue (1) once.");
}

TEST(SyntheticAttribution, TheTracersOwnCostIsOnlyWhatThisTraceShows) {
  SyntheticProgram program;
  repeat(100, [&] { program.launch("work", 100); });
  program.cost("profiler", 1, 600);
  program.launch("work", 100, 610);
  const Analysis analysis(program);
  EXPECT_THAT(ids(analysis.findings.warnings), IsEmpty());
  const trace::Finding note = with_id(analysis.findings.notes, "profiler_cost");
  EXPECT_EQ(us(note.explained), 600);
  EXPECT_THAT(note.headline, HasSubstr("not measured"));
}

}  // namespace
}  // namespace gputime::test
