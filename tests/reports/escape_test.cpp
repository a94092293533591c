#include "reports/document/escape.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "judge/hostlist.hpp"
#include "reports/document/charts/charts.hpp"
#include "reports/document/formats.hpp"

namespace gputime {
namespace {

TEST(Printable, KeepsOrdinaryText) { EXPECT_EQ(printable("5 µs ≤ 節点 🙂"), "5 µs ≤ 節点 🙂"); }

TEST(Printable, ReplacesWhatCouldSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\r\n\x7f"), "a?[2J???");
  EXPECT_EQ(printable("\xc2\x9b|\x9b"), "?|?");
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), "?");
}

TEST(Printable, ReplacesWhatIsNotUtf8OrNotXml) {
  EXPECT_EQ(printable("\xc0\xbc"), "??");
  EXPECT_EQ(printable("\xed\xa0\x80"), "???");
  EXPECT_EQ(printable("\xf4\x90\x80\x80"), "????");
  EXPECT_EQ(printable("\xe2<µ"), "?<µ");
  EXPECT_EQ(printable("cut \xe2\x89"), "cut ??");
  EXPECT_EQ(printable("\xef\xbf\xbf"), "?");
}

TEST(TextTable, LinesUpColouredAndWideText) {
  const Table table{"ll", {}, {{{"µs", Tone::bad}, "a"}, {"節点", "b"}, {"", "c"}}};
  EXPECT_EQ(text_of(Section{"", {table}}, Style{true}),
            "  \x1b[31mµs\x1b[0m    a\n  節点  b\n        c\n");
}

TEST(TextTable, IsSplitAndWrappedToFitATerminal) {
  const Table table{"lrrl",
                    {"kernel", "host", "events", "remark"},
                    {{"scale", "4.13 µs", "291 µs", "a remark that is too long for one line"}}};
  EXPECT_EQ(text_of(Section{"", {table}}, Style{false, 36}),
            "  kernel     host  events\n"
            "  scale   4.13 µs  291 µs\n"
            "\n"
            "  kernel  remark\n"
            "  scale   a remark that is too long\n"
            "          for one line\n");
}

TEST(Escape, Markup) {
  EXPECT_EQ(escape_markup("<a b='c'>\"&\x01"), "&lt;a b=&#39;c&#39;&gt;&quot;&amp;?");
}

TEST(Escape, MarkdownMakesNoLinksImagesOrCells) {
  EXPECT_EQ(escape_markdown("![a](b) | *c* `d` <e>"), R"(!\[a\](b) \| \*c\* \`d\` &lt;e&gt;)");
  EXPECT_EQ(escape_markdown("http://a www.b @c #1"), R"(http\://a www\.b \@c \#1)");
}

TEST(Escape, MarkdownStartsNoBlock) {
  EXPECT_EQ(escape_markdown("    - a\n# b"), R"(\- a?\# b)");
  EXPECT_EQ(escape_markdown("1. a"), R"(1\. a)");
}

TEST(Escape, MarkdownLeavesNamesAndNumbersReadable) {
  EXPECT_EQ(escape_markdown("580.10 events_gated _a_"), R"(580.10 events_gated \_a\_)");
}

TEST(Escape, CsvHasNoFormulas) {
  for (const std::string formula : {"=1+1", "+1", "-1", "@SUM(A1)", "  =1"}) {
    EXPECT_EQ(escape_csv(formula), "'" + formula);
  }
  EXPECT_EQ(escape_csv("\t=1"), "?=1");
  EXPECT_EQ(escape_csv("a;=1"), "\"a;=1\"");
  EXPECT_EQ(escape_csv("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(escape_csv(""), "");
}

TEST(Hostlist, JoinsRunsAndKeepsZeros) {
  EXPECT_EQ(hostlist({"gpu01", "gpu02", "gpu03", "gpu07", "login"}), "gpu[01-03,07],login");
  EXPECT_EQ(hostlist({"n9", "n10", "n11", "n009"}), "n9,n[10-11],n009");
  EXPECT_EQ(hostlist({"n12345678901234567890", "n12345678901234567891"}),
            "n12345678901[234567890-234567891]");
  EXPECT_EQ(hostlist({}), "");
}

TEST(Hostlist, LeavesOutWhatAShellWouldRead) {
  const Hosts hosts{"a'; reboot", "", "-x", "n1"};
  EXPECT_EQ(hostlist(hosts), "n1");
  EXPECT_EQ(name_hosts(hosts), R"(n1, "", "-x", "a'; reboot")");
}

TEST(Hostlist, ShortNameDropsTheDomainOnly) {
  EXPECT_EQ(short_name("gpu1.example.org"), "gpu1");
  EXPECT_EQ(short_name("192.0.2.1"), "192.0.2.1");
}

TEST(Axis, LogScalePlacesDecadesEvenly) {
  const Axis axis{Scale::log, Unit::nanoseconds, 1e3, 1e7};
  EXPECT_DOUBLE_EQ(axis.place(1e5), 0.5);
  EXPECT_EQ(axis.place(-1), 0);
  EXPECT_EQ(axis.place(INFINITY), 1);
  EXPECT_EQ(axis.ticks(), (std::vector{1e3, 1e4, 1e5, 1e6, 1e7}));
  EXPECT_EQ(axis.label(1e3), "1 µs");
  EXPECT_EQ(axis.label(1.5e6), "1.5 ms");
}

TEST(Axis, AlwaysHasRoomAndDistinctLabels) {
  for (const Scale scale : {Scale::linear, Scale::log}) {
    for (const Samples& values : std::vector<Samples>{
             {}, {0}, {10784}, {-5, 5}, {100e3, 100.1e3}, {1, 9e18}, {NAN, INFINITY}}) {
      const Axis axis = Axis::covering(values, scale, Unit::nanoseconds);
      std::set<std::string> labels;
      for (const double tick : axis.ticks()) {
        EXPECT_TRUE(labels.insert(axis.label(tick)).second) << axis.label(tick);
      }
      EXPECT_GE(labels.size(), 2) << testing::PrintToString(values);
    }
  }
}

/// As a percentage of the gauge's width.
double dot_of(double value, Side side, double bound) {
  const std::string svg =
      gauge({.estimate = Estimate::exact(value), .side = side, .bound = bound}, Tone::good).markup;
  return std::stod(svg.substr(svg.find("cx=\"") + 4));
}

TEST(Gauge, PutsTheFigureOnItsSideOfTheBound) {
  for (const Side side : {Side::at_most, Side::at_least}) {
    for (const double bound : {-10.0, 0.0, 10.0}) {
      const double mark = dot_of(bound, side, bound);
      EXPECT_LT(dot_of(bound - 1, side, bound), mark);
      EXPECT_GT(dot_of(bound + 1, side, bound), mark);
      EXPECT_EQ(dot_of(INFINITY, side, bound), 100);
      EXPECT_EQ(dot_of(-INFINITY, side, bound), 0);
    }
  }
}

}  // namespace
}  // namespace gputime
