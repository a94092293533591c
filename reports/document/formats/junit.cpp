#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "reports/document/formats.hpp"

namespace gputime {
namespace {

struct Group {
  std::string name;
  std::string cases;
  int tests = 0;
  int failures = 0;
  int errors = 0;
  int skipped = 0;

  void count(const TestCase& test) {
    ++tests;
    if (test.code == ExitCode::violation) {
      ++failures;
    } else if (test.code != ExitCode::pass) {
      ++errors;
    } else if (test.skipped) {
      ++skipped;
    }
  }

  [[nodiscard]] std::string attributes() const {
    return fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}" skipped="{}")",
                       escape_markup(name), tests, failures, errors, skipped);
  }
};

std::string escape_lines(const std::string& text) {
  std::istringstream lines{text};
  std::string result;
  for (std::string line; std::getline(lines, line);) {
    result += escape_markup(line) + '\n';
  }
  return result;
}

std::string body_of(const TestCase& test) {
  const std::string message = escape_markup(test.message);
  const std::string detail = escape_lines(test.detail);
  if (test.code != ExitCode::pass) {
    return fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)",
                       test.code == ExitCode::violation ? "failure" : "error", headline(test.code),
                       message, detail);
  }
  return (test.skipped ? fmt::format(R"(<skipped message="{}"/>)", message) : "") +
         (detail.empty() ? "" : "<system-out>" + detail + "</system-out>");
}

}  // namespace

void write_junit(const Report& report, const Style& /*style*/, std::ostream& out) {
  Group all{.name = "gputime"};
  std::vector<Group> suites;
  for (const TestCase& test : report.test_cases()) {
    const auto known = std::ranges::find(suites, test.suite, &Group::name);
    Group& suite = known == suites.end() ? suites.emplace_back(Group{.name = test.suite}) : *known;
    all.count(test);
    suite.count(test);
    suite.cases += fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n",
                               escape_markup(test.suite), escape_markup(test.name), body_of(test));
  }
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites " << all.attributes() << ">\n";
  for (const Group& suite : suites) {
    out << "  <testsuite " << suite.attributes() << ">\n" << suite.cases << "  </testsuite>\n";
  }
  out << "</testsuites>\n";
}

}  // namespace gputime
