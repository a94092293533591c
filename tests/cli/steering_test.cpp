// How a run adapts as it goes, with the synthetic stand-in for a worker.

#include <gmock/gmock.h>

#include <set>

#include "core/experiments.hpp"
#include "core/files.hpp"
#include "harness/system/cores.hpp"
#include "tests/support/stand_in.hpp"

namespace gputime::test {
namespace {

using testing::HasSubstr;

std::set<int> rounds_of(const Record& record, const Experiment& experiment) {
  std::set<int> rounds;
  for (const Measurement& each : record.measurements) {
    if (each.experiment == experiment.id) {
      rounds.insert(each.round);
    }
  }
  return rounds;
}

TEST(Steering, OnlyAnUndecidedCheckGetsFurtherRoundsAndNoMoreThanTheLimit) {
  const experiment::UnsyncedStart start;
  Record synthetic = healthy_record();
  for (Measurement& each : synthetic.measurements) {
    if (each.experiment == start.experiment.id) {
      each.series.at("latency_ns") = {1, 1, 1, 1, 1, 900'000, 900'000, 900'000, 900'000, 900'000};
    }
  }
  const Scratch input;
  const Scratch out;
  const Finished run =
      run_gputime({"run", "streams.starts_without_sync", "nvtx", "--out", out.path()},
                  stand_in(save_record(synthetic, input.path())));
  EXPECT_EQ(run.code, 3) << run.output;
  EXPECT_THAT(run.output, HasSubstr("judged on 6 rounds"));
  const Record record = load_record(records_in(out.path()).at(0));
  EXPECT_THAT(rounds_of(record, start), testing::SizeIs(most_rounds));
  EXPECT_THAT(rounds_of(record, experiment::NvtxRanges{}), testing::SizeIs(round_count));
}

/// A worker that reports these conditions first, and hangs if it gets as far as the kernel `scale`.
Environment crowded_worker(const std::filesystem::path& recording) {
  return stand_in(recording, {{"STAND_IN_CROWDED", "1"}, {"STAND_IN_HANG", "timing/host/scale"}});
}

TEST(Steering, AGpuThatIsBusyFromTheStartEndsTheRunAsInconclusive) {
  const Environment busy =
      crowded_worker(source_path("ctest/recordings/faulty/busy-gpu.gputime.json"));
  const Scratch out;
  const Finished run = run_gputime({"run", "--out", out.path()}, busy);
  EXPECT_EQ(run.code, 3) << run.output;
  EXPECT_THAT(run.output, HasSubstr("another process is using the GPU: kernels were suspended"));
  const std::string record = records_in(out.path()).at(0);
  EXPECT_EQ(run_gputime({"report", record}).code, 3);
  EXPECT_EQ(run_gputime({"compare", healthy_path(), record}).code, 3);
  EXPECT_EQ(run_gputime({"timers"}, busy).code, 3);
}

TEST(Steering, OneInterruptionAtTheStartDoesNotEndTheRun) {
  const Scratch out;
  EXPECT_EQ(
      run_gputime({"run", "clocks", "--out", out.path()}, crowded_worker(healthy_path())).code, 0);
}

TEST(Steering, AnEarlyReportDoesNotStandInForTheExperimentOfTheSameName) {
  const Scratch out;
  const Environment crashing =
      stand_in(healthy_path(), {{"STAND_IN_CROWDED", "1"}, {"STAND_IN_CRASH", "conditions"}});
  EXPECT_EQ(run_gputime({"run", "clocks.steady", "--out", out.path()}, crashing).code, 4);
}

TEST(Jobs, MeasureGpusAtOnceOnCoresOfTheirOwnAndTheRecordsSaySo) {
  if (allowed_cores().size() < 2) {
    GTEST_SKIP() << "needs two physical cores";
  }
  const Scratch out;
  const Scratch meeting;
  const Finished run = run_gputime(
      {"run", "nvtx", "--jobs", "2", "--out", out.path()},
      stand_in(healthy_path(), {{"STAND_IN_GPUS", "3"}, {"STAND_IN_MEET", meeting.path()}}));
  EXPECT_EQ(run.code, 0) << run.output;
  EXPECT_THAT(run.output, HasSubstr("2 GPUs were measured side by side"));
  EXPECT_NE(read_file(meeting.path() / "0"), read_file(meeting.path() / "1"));
  ASSERT_EQ(records_in(out.path()).size(), 3U);
  for (const auto& path : records_in(out.path())) {
    EXPECT_EQ(load_record(path).jobs, 2);
  }
}

TEST(Jobs, ShareOutWholeCores) {
  const std::vector<CpuSet> cores{{0, 4}, {1, 5}, {2, 6}, {3, 7}};
  EXPECT_THAT(divide_cores(cores, 2), testing::ElementsAre(CpuSet{0, 4, 1, 5}, CpuSet{2, 6, 3, 7}));
  EXPECT_EQ(divide_cores(cores, 8), cores);
}

TEST(Jobs, MustBeAtLeastOne) { EXPECT_EQ(run_gputime({"run", "--jobs", "0"}).code, 2); }

}  // namespace
}  // namespace gputime::test
