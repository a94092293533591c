// Tests that `gputime trace` does not disturb the program, and what it does with the trace after
// the program has ended.

#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/trace/inject/tracing.hpp"

namespace gputime::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::StartsWith;

class Launching : public Tracing {
 protected:
  void expect_refused(const std::string& arguments, const char* cause) {
    SCOPED_TRACE(arguments);
    shell(R"("$G" trace )" + arguments);
    EXPECT_EQ(ending, "exited with status 2");
    EXPECT_THAT(output, HasSubstr(cause));
    EXPECT_FALSE(fs::exists(file("ran")));
    EXPECT_TRUE(fs::is_empty(temporary()));
  }

  /// Sends the signal to gputime, whose program must have printed its parent's id.
  static void signal_gputime(Child& child, int signal) {
    ASSERT_EQ(kill(std::stoi(child.read_line(deadline()).value_or("none")), signal), 0);
  }
};

TEST_F(Launching, InputOutputAndErrorsAreThePrograms) {
  shell(R"(printf 'in\0put' | "$G" trace -- sh -c 'cat; echo error >&2; "$P" init' >out 2>err)");
  expect_undisturbed();
  EXPECT_EQ(read_file(file("out")), std::string("in\0put", 6));
  EXPECT_THAT(read_file(file("err")), StartsWith("error\nTrace of sh"));
}

TEST_F(Launching, ArgumentsArriveAsTheyAre) {
  for (const std::string before : {"-o summary --", "--output=summary --serial", "-o summary"}) {
    shell(R"("$G" trace )" + before + " printf '<%s>' '[1,2]' '' 'a b' %% ++ -- --serial run -h");
    EXPECT_EQ(output, "<[1,2]><><a b><%%><++><--><--serial><run><-h>\n") << before;
  }
}

TEST_F(Launching, AScriptNeedsNoFirstLine) {
  shell(R"(echo 'echo ran' >script; chmod +x script; "$G" trace -o summary -- ./script)");
  EXPECT_EQ(output, "ran\n");
}

TEST_F(Launching, TheStatusIsThePrograms) {
  for (const std::string status : {"0", "1", "2", "127", "255"}) {
    shell(R"(exec "$G" trace -o summary -- sh -c 'exit )" + status + "'");
    EXPECT_EQ(ending, "exited with status " + status);
    EXPECT_EQ(output, "");
  }
}

TEST_F(Launching, GputimeDiesOfTheProgramsSignal) {
  for (const int signal : {SIGTERM, SIGINT, SIGPIPE, SIGSEGV}) {
    const std::string number = std::to_string(signal);
    shell(R"(ulimit -c 0; exec env --default-signal "$G" trace -- sh -c 'kill -)" + number +
          " $$'");
    EXPECT_THAT(ending, StartsWith("was killed by signal " + number + " "));
    EXPECT_THAT(output, HasSubstr(ending));
    EXPECT_TRUE(fs::is_empty(temporary()));
  }
}

TEST_F(Launching, SignalsAndDescriptorsAreInheritedAsWithoutGputime) {
  const std::string under = "env --ignore-signal=CHLD,HUP --block-signal=USR2 ";
  for (const char* probe : {"grep -E 'Sig(Blk|Ign)' /proc/self/status", "ls /proc/self/fd"}) {
    shell(under + probe);
    ASSERT_EQ(ending, "exited with status 0");
    const std::string without = output;
    shell(under + R"("$G" trace -o summary -- )" + probe);
    EXPECT_EQ(output, without);
  }
}

TEST_F(Launching, ASignalToGputimeReachesTheProgram) {
  Child child = start(R"(exec "$G" trace -- \
      sh -c 'trap "exit 9" TERM; echo $PPID; while :; do sleep 0.01; done')");
  signal_gputime(child, SIGTERM);
  finish(child);
  EXPECT_EQ(ending, "exited with status 9");
  EXPECT_THAT(output, HasSubstr("The program exited with status 9"));
}

TEST_F(Launching, KillingGputimeKillsTheProgram) {
  // cat ends only when the program has closed the pipe.
  Child child = start(R"("$G" trace -- sh -c 'echo $PPID; exec sleep 100' | cat)");
  signal_gputime(child, SIGKILL);
  finish(child);
  EXPECT_EQ(ending, "exited with status 0");
}

TEST_F(Launching, AHangUpReachesTheProgramWhenGputimeLeadsTheSession) {
  Words command{built_program("gputime"), "trace", "-o", file("summary"), "--", "sh", "-c",
                "echo; exec sleep 60"};
  const std::vector<char*> arguments = pointers_to(command);
  int terminal = -1;
  const pid_t leader = forkpty(&terminal, nullptr, nullptr, nullptr);
  if (leader == 0) {
    static_cast<void>(std::signal(SIGHUP, SIG_DFL));
    execv(arguments.front(), arguments.data());
    _exit(127);
  }
  ASSERT_GT(leader, 0);
  char started = 0;
  EXPECT_EQ(read(terminal, &started, 1), 1);
  close(terminal);
  int status = 0;
  ASSERT_EQ(waitpid(leader, &status, 0), leader);
  EXPECT_THAT(read_file(file("summary")), HasSubstr("was killed by signal 1 "));
}

TEST_F(Launching, AProgramWithoutCudaIsToldSo) {
  shell(R"("$G" trace -- true)");
  EXPECT_EQ(ending, "exited with status 0");
  EXPECT_THAT(output, HasSubstr("never used CUDA"));
}

TEST_F(Launching, AProgramThatCannotStartIsNamed) {
  expect_refused("-- ./absent", "cannot start ./absent: No such file");
  expect_refused("-- ./temporary", "cannot start ./temporary: Permission denied");
  expect_refused("--", "name a program");
}

TEST_F(Launching, MistakesAreRefusedBeforeTheProgramRuns) {
  expect_refused("--serail -- touch ran", "--serail");
  expect_refused("--save -- touch ran", "--save");
  expect_refused("--from-start maybe -- touch ran", "maybe");
  expect_refused("--read saved -- touch ran", "runs no program");
  expect_refused("--save - -- touch ran", "--save needs a file");
  expect_refused("--save same -o ./same -- touch ran", "the same file");
  expect_refused("--save absent/saved -- touch ran", "cannot write absent/saved");
  expect_refused("-o absent/summary -- touch ran", "cannot write absent/summary");
  environment["CUDA_INJECTION64_PATH"] = "other.so";
  expect_refused("-- touch ran", "one profiler only");
  environment["TMPDIR"] = file("absent");
  expect_refused("-- touch ran", "set TMPDIR");
}

TEST_F(Launching, ASavedTraceReadsAsItRan) {
  trace("init push launch transfer pop allocate", "--save saved");
  expect_whole(1);
  shell(R"("$G" trace --read saved --format json)");
  EXPECT_EQ(nlohmann::json::parse(output), summary);
}

TEST_F(Launching, ASummaryThatCannotBeWrittenKeepsTheStatusAndTheRecords) {
  for (const std::string target : {"-o /dev/full", "-o - >/dev/full", "2>/dev/full"}) {
    SCOPED_TRACE(target);
    shell(R"("$G" trace )" + target + R"( -- "$P" init launch exit)");
    EXPECT_EQ(ending, "exited with status 6");
    if (target.starts_with("-o")) {
      EXPECT_THAT(output, HasSubstr("the records are kept in " + temporary()));
    }
    shell(R"("$G" trace --read "$TMPDIR"/*/whole.trace --format json -o summary.json &&
             rm -r "$TMPDIR"/*)");
    read_summary();
    expect_whole(1);
  }
}

TEST_F(Launching, TheRecordsFolderIsRemoved) {
  shell(R"("$G" trace -o summary -- sh -c '"$P" init launch; ls "$TMPDIR"/*/ | wc -l')");
  EXPECT_EQ(output, "1\n");
  EXPECT_TRUE(fs::is_empty(temporary()));
}

TEST_F(Launching, AProcessThatCannotWriteItsRecordsSaysSoAndRuns) {
  shell(R"("$G" trace -- sh -c 'rm -r "$TMPDIR"/*; "$P" init launch print exit')");
  EXPECT_EQ(ending, "exited with status 6");
  EXPECT_THAT(output, HasSubstr("is not traced: cannot write"));
  EXPECT_THAT(output, HasSubstr("printed"));
  EXPECT_THAT(output, HasSubstr("was removed while the program ran"));
  EXPECT_THAT(output, testing::Not(HasSubstr("are kept")));
}

}  // namespace
}  // namespace gputime::test
