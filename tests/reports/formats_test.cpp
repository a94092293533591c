#include <gmock/gmock.h>

#include "core/files.hpp"
#include "judge/run/judge.hpp"
#include "suites/catalogue.hpp"
#include "tests/reports/synthetic.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class EveryFormat : public testing::TestWithParam<std::string> {
 protected:
  /// Alone and in a fleet, which are laid out differently.
  static std::vector<std::string> renderings(const Judgement& judgement,
                                             const Expectations& expect = {},
                                             const std::vector<BadInput>& bad = {}) {
    return {rendered(report_of({judgement}, expect, bad), GetParam()),
            rendered(report_of({judgement_of("other", 0), judgement}, expect, bad), GetParam())};
  }
};

INSTANTIATE_TEST_SUITE_P(Formats, EveryFormat, testing::ValuesIn(formats_with_words),
                         [](const auto& test) { return test.param; });

TEST_P(EveryFormat, ShowsAFaultOverridesAndWarnings) {
  Judgement judgement = judgement_of("n1", 0);
  judgement.record.fault = "late_sync";
  judgement.overrides = {"first override", "second override"};
  judgement.warnings = {"an expired waiver"};
  EXPECT_THAT(
      renderings(judgement),
      testing::Each(AllOf(HasSubstr("injected fault: late_sync"), HasSubstr("first override"),
                          HasSubstr("second override"), HasSubstr("an expired waiver"))));
}

TEST_P(EveryFormat, ShowsAFailureWithItsCause) {
  EXPECT_THAT(
      renderings(judgement_of("n1", 0, {outcome_of("a.late", Verdict::fail, 250, "slow driver")})),
      testing::Each(AllOf(HasSubstr("a.late"), HasSubstr("250"), HasSubstr("slow driver"))));
}

TEST_P(EveryFormat, ListsABadFileAndNeverSaysPass) {
  EXPECT_THAT(renderings(judgement_of("n1", 0), {}, {{"cut.gputime.json", "ends early"}}),
              testing::Each(AllOf(HasSubstr("cut.gputime.json"), HasSubstr("ends early"),
                                  Not(HasSubstr("PASS")))));
}

TEST_P(EveryFormat, ListsAMissingHostAndNeverSaysPass) {
  EXPECT_THAT(renderings(judgement_of("n1", 0), {.hosts = {"n1", "absentee"}}),
              testing::Each(AllOf(HasSubstr("absentee"), Not(HasSubstr("PASS")))));
}

TEST_P(EveryFormat, SurvivesSamplesThatCannotBeJudged) {
  Record record = healthy_record();
  for (Measurement& measurement : record.measurements) {
    if (measurement.series.contains("witness_ns")) {
      measurement.series["witness_ns"].resize(measurement.round);
    }
  }
  const Judgement judgement = judge(record);
  ASSERT_GT(judgement.count(Verdict::error), 0);
  for (const std::string& text : renderings(judgement)) {
    EXPECT_NE(text.find("error"), std::string::npos);
  }
}

// A series that the harness has renamed would otherwise just go missing from the page.
TEST(Html, DrawsEverySeriesOfAHealthyRecord) {
  const RunReport report = report_of({judge(healthy_record())});
  const std::string page = rendered(report, "html");
  for (const char* tooltip :
       {"cupti_serial, scale (", "scale, events_gated: ", "scale, first run in a process: ",
        "scale, never traced: ", "scale, cupti_serial: ", "</i>disabled<", "</i>finalized<"}) {
    EXPECT_NE(page.find(tooltip), std::string::npos) << tooltip;
  }
  const std::size_t overhead = page.find("Profiler overhead");
  EXPECT_NE(page.find("scale, cupti_concurrent: ", overhead), std::string::npos);
  EXPECT_THAT(report.fleet().records.front().metrics, testing::Each(testing::Ne(std::nullopt)));
}

TEST(Json, WritesAnInfiniteFigureAsNull) {
  EXPECT_THAT(
      rendered(report_of({judgement_of("n1", 0, {outcome_of("a.one", Verdict::fail, INFINITY)})}),
               "json"),
      HasSubstr(
          R"("value_ns":null,"low_ns":null,"high_ns":null,"side":"at_most","bound_ns":100.0)"));
}

TEST(Junit, HasAFailureOrAnErrorJustWhenTheExitCodeIsNotZero) {
  for (const auto& verdict : enumerators<Verdict>) {
    for (const bool required : {true, false}) {
      for (const bool alone : {true, false}) {
        Judgement judgement = judgement_of("n1", 0, {outcome_of("a.two", verdict.value)});
        judgement.outcomes[0].required = required;
        judgement.outcomes.insert(judgement.outcomes.end(), alone ? 0 : 1,
                                  outcome_of("a.one", Verdict::pass));
        const std::string xml = rendered(report_of({judgement}), "junit");
        const ExitCode code = judgement.exit_code();
        EXPECT_EQ(xml.find("<failure") != std::string::npos, code == ExitCode::violation) << xml;
        EXPECT_EQ(xml.find("<error") != std::string::npos,
                  code != ExitCode::violation && code != ExitCode::pass)
            << xml;
      }
    }
  }
}

TEST(Markdown, StartsWithTheVerdictAndFitsAStepSummary) {
  std::vector<Judgement> judgements;
  judgements.reserve(40);
  for (int number = 0; number < 40; ++number) {
    const std::string cause = std::to_string(number) + std::string(40'000, 'x');
    judgements.push_back(
        judgement_of("n1", number, {outcome_of("a.one", Verdict::fail, 200, cause)}));
  }
  const std::string markdown = rendered(report_of(judgements), "markdown");
  EXPECT_THAT(markdown.substr(0, 100), StartsWith("# FAIL: 0 of 40 GPUs passed"));
  EXPECT_LT(markdown.size(), 1 << 20);
  EXPECT_NE(markdown.find("left out for size"), std::string::npos);
}

TEST(Formats, TextAndMarkdownSayWhatThePageSays) {
  const RunReport report = report_of({judge(healthy_record())});
  for (const char* format : {"text", "markdown", "html"}) {
    EXPECT_THAT(rendered(report, format),
                AllOf(HasSubstr("Which timer to believe"), HasSubstr("Kernel × method"),
                      HasSubstr("Checks by suite")))
        << format;
  }
  const std::string markdown = rendered(report, "markdown");
  for (const Check* check : select({"*"}, Level::quick)) {
    EXPECT_THAT(markdown, HasSubstr(check->id));
  }
}

TEST(Formats, TextNamesEveryCheckThatFailed) {
  const Judgement judgement = judge(load_record(blocking_path()));
  const std::string text = rendered(report_of({judgement}), "text");
  ASSERT_GT(judgement.count(Verdict::fail), 8);
  for (const Outcome& outcome : judgement.outcomes) {
    if (outcome.verdict == Verdict::fail) {
      EXPECT_THAT(text, HasSubstr(outcome.id()));
    }
  }
}

}  // namespace
}  // namespace gputime::test
