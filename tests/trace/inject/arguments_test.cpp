// A program's arguments may hold tokens, and people share traces and their reports.

#include "tests/trace/inject/tracing.hpp"

namespace gputime::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Arguments : public Tracing {
 protected:
  /// Also leaves the trace in `saved`.
  std::string shown_command(const std::string& options_and_command) {
    shell(R"(rm -f saved; "$G" trace --format json -o summary.json --save saved )" +
          options_and_command);
    read_summary();
    return summary.at("command");
  }

  std::string read_again(const std::string& options) {
    shell(R"("$G" trace --read saved )" + options);
    return output;
  }
};

TEST_F(Arguments, OnlyTheProgramAndItsScriptAreNamed) {
  shell("touch train.py; ln -s /bin/true python3");
  for (const auto& [command, shown] :
       {std::pair{"true", "true"},
        {"true --token=SECRET", "true ..."},
        {"true train.py", "true train.py"},
        {"true --token SECRET train.py SECRET", "true train.py ..."},
        {"true SECRET.py", "true ..."},
        {"env TOKEN=SECRET true train.py", "env train.py ..."},
        {"sh -c 'true SECRET train.py'", "sh ..."},
        {"true -m SECRET", "true ..."},
        {"./python3 -m package.train --token SECRET", "./python3 -m package.train ..."}}) {
    EXPECT_EQ(shown_command(std::string{"-- "} + command), shown);
    EXPECT_THAT(read_file(file("saved")), Not(HasSubstr("SECRET"))) << command;
  }
}

TEST_F(Arguments, AllAreKeptOnRequest) {
  EXPECT_EQ(shown_command("--keep-arguments -- true --token 'A SECRET'"),
            "true --token 'A SECRET'");
  EXPECT_THAT(read_again("--keep-arguments"), HasSubstr("true --token 'A SECRET'"));
}

TEST_F(Arguments, NoReportShowsThoseThatAFileHoldsUnlessItIsAskedTo) {
  shown_command(R"(--keep-arguments -- sh -c '"$P" init launch' --token=SECRET.py)");
  ASSERT_THAT(read_file(file("saved")), HasSubstr("SECRET"));
  for (const std::string format : {"text", "json", "markdown", "html", "csv", "chrome"}) {
    EXPECT_THAT(read_again("--format " + format), Not(HasSubstr("SECRET"))) << format;
    EXPECT_EQ(ending, "exited with status 0") << format;
  }
  shell(R"("$G" compare saved saved)");
  EXPECT_THAT(output, testing::AllOf(HasSubstr("sh ..."), Not(HasSubstr("SECRET"))));
}

TEST_F(Arguments, ACommandThatCannotStartIsNotRepeated) {
  for (const std::string command : {"TOKEN=SECRET true", "'true --token SECRET'"}) {
    shell(R"("$G" trace -- )" + command);
    EXPECT_THAT(output, testing::AllOf(HasSubstr("cannot start"), Not(HasSubstr("SECRET"))));
  }
}

}  // namespace
}  // namespace gputime::test
