#include <gmock/gmock.h>

#include "core/files.hpp"
#include "judge/hostlist.hpp"
#include "judge/policy/policy.hpp"
#include "judge/policy/policy_values.hpp"
#include "suites/catalogue.hpp"
#include "tests/support/support.hpp"

namespace gputime {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

Policy read(const std::string& text) { return parse_policy(text, "p.yaml", 2027y / 1 / 1); }

std::string refusal(const std::string& text) {
  try {
    static_cast<void>(read(text));
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::filesystem::path frozen_path() { return test::source_path("tests/formats/policy-1.yaml"); }

void expect_frozen(const Policy& policy) {
  EXPECT_EQ(policy.expect.gpus_per_host, 8);
  EXPECT_EQ(policy.expect.driver, "580.10");
  EXPECT_THAT(policy.expect.hosts, ElementsAre("gpu08", "gpu09", "gpu10", "login1"));
  EXPECT_TRUE(policy.lists(*select({"async.launch_flat.spin_1ms"}, Level::full).at(0)));
  EXPECT_FALSE(policy.lists(*select({"clocks.read_cost.host"}, Level::full).at(0)));
  EXPECT_FALSE(policy.lists(*select({"streams.queue_depth"}, Level::full).at(0)));
  ASSERT_EQ(policy.tolerances.size(), 2U);
  EXPECT_EQ(policy.tolerances[0].bound, 60e6);
  EXPECT_EQ(policy.tolerances[1].bound, 512);
  ASSERT_EQ(policy.waivers.size(), 1U);
  const Rule& rule = policy.waivers[0].rule;
  EXPECT_THAT(rule.origin, testing::EndsWith(".yaml:23"));
  EXPECT_THAT(rule.checks, Contains("async.launch_flat.spin_1ms"));
  EXPECT_EQ(rule.scope.gpu, "H100");
  EXPECT_EQ(rule.scope.min_driver, "580.10");
  EXPECT_EQ(rule.scope.max_driver, "580.65.06");
  EXPECT_EQ(rule.reason, "synthetic reason");
  EXPECT_EQ(policy.waivers[0].expires, 2027y / 1 / 31);
}

TEST(PolicyFile, Version1Reads) {
  const Policy policy = load_policy(frozen_path());
  expect_frozen(policy);
  EXPECT_GE(policy.today.year(), 2025y);
}

TEST(PolicyFile, ReadsHoweverItWasSaved) {
  const std::string plain = read_file(frozen_path());
  std::string crlf;
  std::string utf16 = "\xFF\xFE";
  for (const char letter : plain) {
    crlf += letter == '\n' ? "\r\n" : std::string{letter};
    utf16 += {letter, '\0'};
  }
  for (const std::string& text : {"\xEF\xBB\xBF" + crlf, utf16, plain + "---\n", plain + "...\n",
                                  plain.substr(0, plain.size() - 1)}) {
    expect_frozen(load_policy(test::Scratch{}.write("p.yaml", text)));
  }
}

TEST(PolicyFile, SkipsEmptyDocumentsAndKeepsLineNumbers) {
  EXPECT_EQ(read("---\n# µ\n---\nformat_version: 1\rrequired: async").required.at(0).origin,
            "p.yaml:5");
}

TEST(PolicyFile, TakesAliasesAndFoldedText) {
  const Policy policy = read(
      "---\nformat_version: 1\nwaivers:\n"
      "- {check: async, reason: no, expires: &day 2027-03-04}\n"
      "- check: nvtx\n  expires: *day\n  reason: |\n    two\n    lines\n");
  EXPECT_EQ(policy.waivers.at(0).rule.reason, "no");
  EXPECT_EQ(policy.waivers.at(1).rule.reason, "two lines");
  EXPECT_EQ(policy.waivers.at(1).expires, 2027y / 3 / 4);
}

TEST(PolicyFile, TakesNoBreakSpacesForSpaces) {
  const Policy policy = read(
      "format_version:\u00a01\ntolerances: {check: async.launch_flat.spin_1ms, at_most: 1%, gpu: "
      "H100\u00a0PCIe}");
  EXPECT_EQ(policy.tolerances.at(0).rule.scope.gpu, "H100 PCIe");
}

TEST(PolicyFile, ErrorsNameTheLineAndTheCause) {
  const std::string waiver = "waivers:\n- check: async\n  reason: r\n";
  const std::string dated = waiver + "  expires: 2027-01-31\n";
  const std::string tolerance = "tolerances:\n- check: overhead.first_launch\n";
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"waiver: []", 2, "unknown key \"waiver\""},
      {dated + "  gpus: H100", 6, "unknown key \"gpus\""},
      {dated + "  reason: again", 6, "\"reason\" is given twice"},
      {dated + "  gpu: *H100*", 6, "in quotes"},
      {dated + "  gpu: !H100 PCIe", 6, "YAML tag"},
      {dated + "  gpu: “H100”", 6, "plain letters"},
      {dated + "  gpu: H100, H200", 6, "one model"},
      {"expect:\n\tdriver: 580", 3, "not tabs"},
      {"```", 2, "Markdown fence"},
      {dated + "  gpu:", 6, "gpu: has no value"},
      {dated + "  driver: r580", 6, "a driver version"},
      {dated + "  driver: {}", 6, "needs min, max or both"},
      {dated + "  driver: {min: 580.10, max: 580.9}", 6, "no version lies"},
      {dated + "  gpu: \"H100\nexpect: {driver: 580}\n", 7, "a quote is never closed"},
      {waiver, 3, "\"expires\" is missing"},
      {waiver + "  expires: 01/02/2027", 5, "a date such as 2027-01-31"},
      {waiver + "  expires: 2027-02-29", 5, "a date"},
      {waiver + "  expires: 2027-257-01", 5, "a date"},
      {"waivers:\n- {check: async, expires: 2027-01-31}", 3, "\"reason\" is missing"},
      {"waivers: [async]", 2, "expected keys among check"},
      {"required:\n- async\n- overhed", 4, "did you mean overhead?"},
      {"required: []", 2, "is empty"},
      {"optional: '*'", 2, "leaves no check required"},
      {"required: async.launch_flat.spin_1ms\noptional: async", 3, "also named as required"},
      {tolerance + "  at_most: 5", 4, "a duration such as 5us"},
      {tolerance + "  at_most: 3%", 4, "for overhead.first_launch, expected a duration"},
      {tolerance + "  at_least: 5us", 4, "takes at_most"},
      {tolerance, 3, "\"at_most\" is missing"},
      {"tolerances:\n- check: overhead\n  at_most: 2x", 4, "expected a duration"},
      {"expect: {gpus_per_host: 0}", 2, "a whole number from 1"},
      {"expect: {hosts: []}", 2, "is empty"},
      {"expect: {hosts: 'a1,a[1-2]'}", 2, "a1 is given twice"},
      {"expect:\n  hosts: [a[1-2]]", 3, "in quotes"},
      {"expect: {hosts: a[1-2]}", 2, "in quotes"},
      {"---\nrequired: async", 3, "a second document"},
      {"---\n---\nrequired: async", 4, "a second document"},
      {"...\n,", 3, "not valid YAML"},
      {"# 5 \xB5s", 2, "not UTF-8"},
      {"expect: &a [*a]", 2, "expected keys among"},
      {"expect: " + std::string(100'000, '['), 2, "not valid YAML"},
      {"# \x04\nrequired: async", 2, "control character"},
  };
  for (const auto& [text, line, cause] : cases) {
    EXPECT_THAT(refusal("format_version: 1\n" + text),
                AllOf(StartsWith("p.yaml:" + std::to_string(line) + ": "), HasSubstr(cause)));
  }
}

TEST(PolicyFile, RefusesWhatIsNotAPolicyOfThisVersion) {
  EXPECT_THAT(refusal("# nothing\n"), HasSubstr("is empty"));
  EXPECT_THAT(refusal("required: async"), HasSubstr("format_version: 1"));
  EXPECT_THAT(refusal("format_version: 2\nlater: 1"), HasSubstr("reads version 1"));
  EXPECT_THAT(refusal(","), HasSubstr("not valid YAML"));
  EXPECT_THAT(refusal("{format_version: 1}, required: async"), HasSubstr("not valid YAML"));
  EXPECT_THAT(refusal(" format_version: 1\nrequired: async"), HasSubstr("a second document"));
  EXPECT_THAT(refusal(read_file(test::source_path("tests/formats/record-1.gputime.json"))),
              HasSubstr("not a gputime policy"));
}

TEST(PolicyFile, DoesNotWriteAliasesOut) {
  std::string text = "format_version: 1\nrequired:\n  a0: &a0 [x]\n";
  for (int level = 1; level < 12; ++level) {
    const std::string below = "*a" + std::to_string(level - 1);
    const std::string name = "a" + std::to_string(level);
    text.append("  ").append(name).append(": &").append(name).append(" [");
    for (int copy = 0; copy < 10; ++copy) {
      text.append(below).append(", ");
    }
    text += "x]\n";
  }
  EXPECT_THAT(refusal(text), HasSubstr("expected a single value"));
}

TEST(PolicyValues, QuantitiesCarryTheirUnit) {
  for (const char* text : {"5us", "5 µs", "5\u00a0\u03bcs", "5000ns", "0.005 ms", "5e-6s"}) {
    EXPECT_DOUBLE_EQ(parse_quantity(text, Unit::nanoseconds), 5000) << text;
  }
  EXPECT_EQ(parse_quantity("3 %", Unit::percent), 3);
  EXPECT_EQ(parse_quantity("1.5×", Unit::ratio), 1.5);
  EXPECT_EQ(parse_quantity("20ppm", Unit::ppm), 20);
  for (const char* text : {"5", "1,5us", "-5us", "infs", "nan us", "1e308s", "5 m", "us"}) {
    EXPECT_THROW(static_cast<void>(parse_quantity(text, Unit::nanoseconds)), InputError) << text;
  }
  EXPECT_THROW(static_cast<void>(parse_quantity("0.03", Unit::percent)), InputError);
  EXPECT_THROW(static_cast<void>(parse_quantity("1.000", Unit::count)), InputError);
}

TEST(PolicyValues, VersionsCompareNumberByNumber) {
  EXPECT_TRUE(version_within("580.10.02", "580.10", "580.10"));
  EXPECT_FALSE(version_within("580.1", "580.10", "580.10"));
  EXPECT_FALSE(version_within("580.105.08", "580.10", "580.10"));
  EXPECT_TRUE(version_within("580.105.08", "580.65.06", "580"));
  EXPECT_FALSE(version_within("590.1", "", "580"));
  EXPECT_FALSE(version_within("", "", "580"));
}

TEST(PolicyValues, HostListsExpandAsInSlurm) {
  EXPECT_THAT(parse_hosts("r[1-2]n[09-10].x, a[7,9]"),
              ElementsAre("r1n09.x", "r1n10.x", "r2n09.x", "r2n10.x", "a7", "a9"));
  for (const char* text :
       {"a[1", "a[2-1]", "a[]", "a*", ",", "a[0-2147483647]", "[0-999][0-999]"}) {
    EXPECT_THROW(static_cast<void>(parse_hosts(text)), InputError) << text;
  }
}

}  // namespace
}  // namespace gputime
