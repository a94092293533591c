// A user who takes the wrong command or file is told the right one.

#include <gmock/gmock.h>

#include "tests/support/support.hpp"

namespace gputime::test {
namespace {

void expect_told(const std::vector<std::string>& words, int code, const char* phrase) {
  const Finished finished = run_gputime(words, {{"CUDA_VISIBLE_DEVICES", ""}});
  EXPECT_EQ(finished.code, code) << finished.output;
  EXPECT_THAT(finished.output, testing::HasSubstr(phrase));
}

std::string saved_trace() { return source_path("tests/formats/synthetic-1.trace"); }

TEST(Mistakes, AnUnknownCommandIsNamedAndNoneGivesTheHelp) {
  expect_told({"reprot", "x"}, 2, "no command is named \"reprot\"");
  expect_told({}, 2, "Judge saved records again");
  expect_told({"help"}, 0, "Judge saved records again");
  expect_told({"help", "report"}, 0, "--headroom");
}

TEST(Mistakes, ATraceAndARecordEachLeadToTheirOwnCommand) {
  for (const char* command : {"report", "timers", "trace"}) {
    expect_told({command, saved_trace()}, 2, "`gputime trace --read FILE`");
  }
  expect_told({"trace", "--read", healthy_path()}, 2, "`gputime report FILE`");
  expect_told({"trace", "--read", source_path("README.md")}, 2, "is not a trace");
}

TEST(Mistakes, TimersAsksForOneRecord) {
  expect_told({"timers"}, 4, "`gputime timers RECORD`");
  expect_told({"timers", healthy_path().parent_path()}, 2, "one record");
}

}  // namespace
}  // namespace gputime::test
