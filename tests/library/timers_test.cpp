// `gputime timers` on the real recordings, read from the file or replayed by the stand-in worker.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "core/files.hpp"
#include "core/record_json.hpp"
#include "core/statistics.hpp"
#include "tests/support/stand_in.hpp"

namespace gputime::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Arguments = std::vector<std::string>;

std::string faulty(const std::string& name) {
  return source_path("ctest/recordings/faulty/" + name + ".gputime.json");
}

Json timers(Arguments arguments, const Environment& environment = {}) {
  arguments.insert(arguments.begin(), {"timers", "--format", "json"});
  const Scratch scratch;
  arguments.insert(arguments.end(), {"-o", scratch.path() / "timers.json"});
  const Finished run = run_gputime(arguments, environment);
  Json json = Json::parse(read_file(scratch.path() / "timers.json"));
  EXPECT_EQ(json.at("exit_code"), run.code) << run.output;
  return json;
}

Json row_for(const Json& report, std::string_view method) {
  for (const Json& row : report.at("methods")) {
    if (row.at("method").get<std::string>() == method) {
      return row;
    }
  }
  return {};
}

/// The median of CUPTI's reading minus the witness on the short spins, from the raw samples.
double cupti_offset_in(const std::filesystem::path& path) {
  Samples errors;
  for (const Measurement& each : load_record(path).measurements) {
    if (each.experiment.starts_with("timing/cupti_concurrent/spin_") &&
        each.experiment.ends_with("us")) {
      std::ranges::transform(each.series.at("reading_ns"), each.series.at("witness_ns"),
                             std::back_inserter(errors), std::minus<double>{});
    }
  }
  return median(errors);
}

Arguments good_enough(const Json& report) { return report.at("question").at("good_enough"); }

TEST(Timers, EventsThatReadShortInAGraphAreNotRecommended) {
  Record synthetic = healthy_record();
  for (Measurement& each : synthetic.measurements) {
    if (each.experiment == "graph_events/replay") {
      std::ranges::fill(each.series.at("reading_ns"), 1000);
    }
  }
  const Scratch scratch;
  EXPECT_THAT(good_enough(timers({save_record(synthetic, scratch.path()), "--duration", "1s"})),
              testing::AllOf(testing::Contains("host_synced"), Not(testing::Contains("events")),
                             Not(testing::Contains("events_gated"))));
}

TEST(Timers, EveryHealthyRecordingRanksTheMethodsAlike) {
  for (const auto& path : recordings("healthy")) {
    const Json report = timers({path});
    EXPECT_EQ(report.at("exit_code"), 0) << path;
    Arguments order;
    for (const Json& row : report.at("methods")) {
      order.push_back(row.at("method"));
    }
    EXPECT_THAT(order, ElementsAre("cupti_concurrent", "cupti_serial", "events_gated", "events",
                                   "host_synced", "host"));
    EXPECT_EQ(row_for(report, "cupti_concurrent").at("offset_ns"), cupti_offset_in(path)) << path;
    EXPECT_TRUE(row_for(report, "host").at("offset_ns").is_null());
  }
}

TEST(Timers, TheShortestKernelFollowsFromTheErrors) {
  const Json row = row_for(timers({healthy_path()}), "events_gated");
  const auto figure = [&](const char* key) { return row.at(key).get<double>(); };
  const double fixed = figure("worst_offset_ns") + figure("spread_ns") + figure("resolution_ns");
  const double rate = std::abs(figure("rate_error_ppm")) / 1e6;
  EXPECT_GT(rate, 0);
  EXPECT_DOUBLE_EQ(figure("shortest_within_1_percent_ns"), fixed / (0.01 - rate));
  EXPECT_DOUBLE_EQ(figure("shortest_within_5_percent_ns"), fixed / (0.05 - rate));
}

TEST(Timers, MeasuringAsksForAllThatTheFiguresNeed) {
  const Json measured = timers({}, stand_in(healthy_path(), {{"STAND_IN_GPUS", "2"}}));
  EXPECT_EQ(measured.at("exit_code"), 0);
  for (const char* method : {"host_synced", "events", "events_gated", "cupti_serial"}) {
    EXPECT_EQ(row_for(measured, method).at("standing"), "sound") << method;
    EXPECT_GT(row_for(measured, method).at("offset_ns").get<double>(), 2000) << method;
  }
  // The stand-in replays the first round twice, which can move a median by a step of the clock.
  EXPECT_NEAR(row_for(measured, "cupti_concurrent").at("offset_ns").get<double>(),
              cupti_offset_in(healthy_path()), 32);
  const Json second = timers({"--device", "1"}, stand_in(healthy_path(), {{"STAND_IN_GPUS", "2"}}));
  EXPECT_EQ(second.at("gpu").at("index"), 1);
}

TEST(Timers, RecommendsOnlyWhatIsGoodEnough) {
  const Json too_short = timers({healthy_path(), "--duration", "7us"});
  EXPECT_THAT(good_enough(too_short), IsEmpty());
  EXPECT_THAT(too_short.at("summary").get<std::string>(), HasSubstr("no method is good enough"));
  EXPECT_THAT(good_enough(timers({healthy_path(), "--duration", "7us", "--within", "20"})),
              ElementsAre("cupti_concurrent"));
  EXPECT_THAT(good_enough(timers({healthy_path(), "--duration", "100us"})),
              ElementsAre("cupti_concurrent", "cupti_serial", "events_gated"));
  EXPECT_EQ(good_enough(timers({healthy_path(), "--duration", "1s"})).size(), 5U);
}

TEST(Timers, ReadsADurationHoweverItIsSpelled) {
  for (const char* text :
       {"1500000ns", "1500us", "1500 \u00b5s", "1500\u03bcs", "1.5ms", "15e-4s"}) {
    const Json report = timers({healthy_path(), "--duration", text});
    EXPECT_DOUBLE_EQ(report.at("question").at("duration_ns").get<double>(), 1.5e6) << text;
  }
}

TEST(Timers, BadInputIsNamedBeforeAnythingIsMeasured) {
  const Scratch scratch;
  std::vector<std::pair<Arguments, std::string>> cases{
      {{"--within", "5"}, "--duration"},
      {{"--duration", "7us", "--within", "0"}, "--within"},
      {{"--duration", "7us", "--within", "nan"}, "--within"},
      {{healthy_path(), "--device", "0"}, "--device"},
      {{scratch.path() / "absent"}, "absent"},
      {{scratch.write("broken", "{")}, "broken"},
      {{source_path("tests/formats/own-kernel-1.gputime.json")}, "own kernel"},
  };
  for (const char* text : {"7", "us", "0us", "-7us", "nanus", "infs", "1,5ms", "7 hours", ""}) {
    cases.push_back({{"--duration", text}, "--duration"});
  }
  for (auto& [arguments, cause] : cases) {
    arguments.insert(arguments.begin(), "timers");
    const Finished run = run_gputime(arguments, stand_in(""));
    EXPECT_EQ(run.code, 2) << run.output;
    EXPECT_THAT(run.output, HasSubstr(cause));
  }
}

TEST(Timers, NoGpuOrACrashIsNotGreen) {
  EXPECT_EQ(run_gputime({"timers"}, stand_in("")).code, 4);
  const Json report = timers({"--duration", "1s"},
                             stand_in(healthy_path(), {{"STAND_IN_CRASH", "timing/cupti_serial"}}));
  EXPECT_EQ(report.at("exit_code"), 4);
  EXPECT_TRUE(row_for(report, "cupti_serial").at("offset_ns").is_null());
  EXPECT_THAT(good_enough(report), Not(testing::Contains("cupti_serial")));
}

TEST(Timers, NoFaultyRecordingIsGreen) {
  for (const auto& path : recordings("faulty")) {
    // Slow launches break no claim, and only `compare` sees them.
    if (path != faulty("slow_launches")) {
      EXPECT_THAT(run_gputime({"timers", path}).code, testing::AnyOf(1, 3, 4)) << path;
    }
  }
}

TEST(Timers, ADisturbedRunRecommendsNothing) {
  const Json report = timers({faulty("busy-gpu"), "--duration", "1s"});
  EXPECT_EQ(report.at("exit_code"), 3);
  EXPECT_THAT(good_enough(report), IsEmpty());
}

TEST(Timers, AMethodThatFailsItsChecksIsNeverRecommended) {
  // A synthetic fault: gated events read 150 µs too long, which is well within 5% of a second.
  Record record = healthy_record();
  for (Measurement& measurement : record.measurements) {
    if (measurement.experiment.starts_with("timing/events_gated/")) {
      for (std::int64_t& reading : measurement.series.at("reading_ns")) {
        reading += 150'000;
      }
    }
  }
  const Scratch scratch;
  const std::string padded = scratch.write("synthetic.gputime.json", serialise(record));
  for (const Json& report :
       {timers({padded, "--duration", "1s"}), timers({"--duration", "1s"}, stand_in(padded))}) {
    EXPECT_EQ(report.at("exit_code"), 1);
    EXPECT_THAT(good_enough(report),
                ElementsAre("cupti_concurrent", "cupti_serial", "events", "host_synced"));
  }
}

TEST(Timers, EveryFormatShowsASoundRunAndAFaultyOne) {
  const std::string offset = std::to_string(std::lround(cupti_offset_in(healthy_path())));
  for (const std::string& format : formats_with_words) {
    const Finished sound = run_gputime({"timers", healthy_path(), "--format", format});
    EXPECT_EQ(sound.code, 0) << format;
    EXPECT_THAT(sound.output, AllOf(HasSubstr("concurrent"), HasSubstr(offset))) << format;
    const Finished blocking = run_gputime({"timers", blocking_path(), "--format", format});
    EXPECT_EQ(blocking.code, 1) << format;
    EXPECT_NE(blocking.output, sound.output) << format;
  }
}

}  // namespace
}  // namespace gputime::test
