#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "core/experiments.hpp"
#include "core/files.hpp"
#include "core/record_json.hpp"
#include "tests/support/support.hpp"

namespace gputime {
namespace {

using test::run_gputime;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Synthetic: a healthy recording with 5 µs added to each launch.
Record slowed() {
  Record record = test::healthy_record();
  for (Measurement& measurement : record.measurements) {
    if (measurement.experiment == experiment::BackToBackLaunches{}.experiment.id) {
      std::ranges::for_each(measurement.series.at("launch_ns"), [](auto& ns) { ns += 5000; });
    }
  }
  return record;
}

TEST(CompareCommand, EveryFormatShowsTheRegressionAndKeepsTextAsText) {
  const test::Scratch scratch;
  Record record = slowed();
  record.software.driver = "=1<script>\x1b[2J";
  const std::string after = scratch.write("new.json", serialise(record));
  for (const std::string& format : test::formats_with_words) {
    SCOPED_TRACE(format);
    const std::string file = scratch.path() / format;
    EXPECT_EQ(
        run_gputime({"compare", test::healthy_path(), after, "--format", format, "-o", file}).code,
        1);
    const std::string output = read_file(file);
    EXPECT_THAT(output, AllOf(HasSubstr("launch.p10"), HasSubstr("slower"), HasSubstr("script"),
                              Not(HasSubstr("\x1b")), Not(HasSubstr(",=1"))));
    if (format == "html" || format == "junit" || format == "markdown") {
      EXPECT_THAT(output, Not(HasSubstr("1<script>")));
    }
  }
  EXPECT_THAT(read_file(scratch.path() / "junit"), HasSubstr("failures=\"1\" errors=\"0\""));
  EXPECT_EQ(Json::parse(read_file(scratch.path() / "json")).at("gpus").at(0).at("status"), "fail");
}

TEST(CompareCommand, ABadFileInAFolderIsListedAndTheRestAreCompared) {
  const test::Scratch scratch;
  const std::string whole = read_file(test::healthy_path());
  static_cast<void>(scratch.write("old/a.gputime.json", whole));
  static_cast<void>(scratch.write("new/a.gputime.json", whole));
  const std::vector<std::string> command{"compare", scratch.path() / "old", scratch.path() / "new"};
  EXPECT_EQ(run_gputime(command).code, 0);

  const std::string cut = scratch.write("new/b.gputime.json", whole.substr(0, 5000));
  const test::Finished finished = run_gputime(command);
  EXPECT_EQ(finished.code, 2);
  EXPECT_THAT(finished.output, AllOf(HasSubstr(cut + ": is cut short"), HasSubstr("launch.p10")));
  EXPECT_EQ(run_gputime({"compare", cut, test::healthy_path()}).code, 2);
}

TEST(CompareCommand, ThePolicyJudgesBothSidesAndExpectsOnlyOfNew) {
  const test::Scratch scratch;
  Record record = test::healthy_record();
  record.software.driver = record.software.libcuda = "999.10";
  const std::string after = scratch.write("new.json", serialise(record));
  const std::string policy = scratch.write(
      "policy.yaml",
      "format_version: 1\nexpect: {driver: 999.10}\n"
      "tolerances: {check: overhead.first_launch, at_most: 1s, reason: synthetic reason}\n");
  const test::Finished forward =
      run_gputime({"compare", test::healthy_path(), after, "--policy", policy});
  EXPECT_EQ(forward.code, 0);
  EXPECT_THAT(forward.output, HasSubstr("synthetic reason"));
  EXPECT_EQ(run_gputime({"compare", after, test::healthy_path(), "--policy", policy}).code, 4);
}

TEST(CompareCommand, NewInsideOldIsNotItsOwnBaseline) {
  const test::Scratch old;
  static_cast<void>(old.write("a.gputime.json", serialise(test::healthy_record())));
  const std::string slow = old.write("new/a.gputime.json", serialise(slowed()));
  EXPECT_EQ(run_gputime({"compare", old.path(), old.path() / "new"}).code, 1);
  EXPECT_THAT(run_gputime({"compare", slow, slow}).output, HasSubstr("the same records"));
  EXPECT_EQ(run_gputime({"report", test::healthy_path(), "-o", slow}).code, 2);
}

TEST(CompareCommand, NeverWritesOverAnInput) {
  const test::Scratch scratch;
  const std::string whole = read_file(test::healthy_path());
  const std::string copy = scratch.write("copy.json", whole);
  EXPECT_EQ(run_gputime({"compare", test::healthy_path(), copy, "-o", copy}).code, 2);
  EXPECT_EQ(read_file(copy), whole);
}

}  // namespace
}  // namespace gputime
