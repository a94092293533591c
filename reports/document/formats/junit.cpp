#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reports/document/formats.hpp"

namespace gputime {
namespace {

struct JunitSuite {
  std::string name;
  std::string cases;
  int tests = 0;
  int failures = 0;
  int errors = 0;
  int skipped = 0;

  void count(const Item& item) {
    ++tests;
    failures += item.status == ExitCode::violation ? 1 : 0;
    errors += item.status != ExitCode::violation && item.status != ExitCode::pass ? 1 : 0;
    skipped += item.status == ExitCode::pass && item.advisory ? 1 : 0;
  }

  [[nodiscard]] std::string attributes() const {
    return fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}" skipped="{}")",
                       escape_markup(name), tests, failures, errors, skipped);
  }
};

std::string without_gaps(std::vector<std::string> parts, std::string_view separator) {
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, separator));
}

std::string where(const Subject& subject) {
  return subject.record != nullptr ? place_of(*subject.record)
                                   : without_gaps({subject.host, subject.file}, ": ");
}

std::string case_name(const Item& item) {
  if (!item.suite.empty()) {
    return item.id;
  }
  const bool only_cause_tells_apart = item.id.empty() && item.subject.name.empty() &&
                                      item.subject.record == nullptr && item.subject.file.empty();
  return without_gaps({item.subject.name.empty() ? where(item.subject) : item.subject.name,
                       only_cause_tells_apart ? item.cause.summary : item.id},
                      ": ");
}

std::string detail_of(const Item& item, const std::string& figure, const std::string& bound) {
  std::string text;
  const auto add = [&](std::string_view label, const auto& value) {
    const std::string words = fmt::to_string(value);
    text +=
        words.empty() || words == "nan" ? "" : fmt::format("{}: {}\n", label, escape_markup(words));
  };
  add("where", where(item.subject));
  add("figure", figure);
  add("bound", bound);
  add("cause", item.cause.text);
  add("action", item.action == Action::none ? "" : name(item.action));
  for (const Extra& extra : item.extras) {
    std::visit([&](const auto& value) { add(extra.name, value); }, extra.value);
  }
  return text;
}

std::string body_of(const Item& item) {
  const std::string figure = item.figure ? with_interval(*item.figure, item.unit) : "";
  const std::string bound =
      item.bound ? fmt::format("{} {}", phrase(item.side), format_quantity(*item.bound, item.unit))
                 : "";
  const std::string verdict =
      std::string{item.verdict} + (item.required.value_or(true) ? "" : " (not required)");
  const std::string message = escape_markup(
      without_gaps({verdict, item.cause.text}, ": ") +
      (bound.empty() ? "" : fmt::format("; the figure is {}, and must be {}", figure, bound)));
  const std::string detail = detail_of(item, figure, bound);
  if (item.status != ExitCode::pass) {
    return fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)",
                       item.status == ExitCode::violation ? "failure" : "error",
                       headline(item.status), message, detail);
  }
  return (item.advisory ? fmt::format(R"(<skipped message="{}"/>)", message) : "") +
         (detail.empty() ? "" : "<system-out>" + detail + "</system-out>");
}

}  // namespace

void write_junit(const Report& report, const Style& /*style*/, std::ostream& out) {
  JunitSuite all{.name = "gputime"};
  std::vector<JunitSuite> suites;
  std::map<std::string, std::size_t> places;
  for (const Item& item : report.items()) {
    const std::string title = item.suite.empty() ? std::string{item.kind} : item.suite;
    const auto [place, is_new] = places.try_emplace(title, suites.size());
    JunitSuite& suite = is_new ? suites.emplace_back(JunitSuite{title}) : suites[place->second];
    all.count(item);
    suite.count(item);
    suite.cases += fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n",
                               escape_markup(title), escape_markup(case_name(item)), body_of(item));
  }
  if (!suites.empty()) {
    suites.front().cases +=
        "    <system-out>" + escape_markup(report.summary()) + "</system-out>\n";
  }
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites " << all.attributes() << ">\n";
  for (const JunitSuite& suite : suites) {
    out << "  <testsuite " << suite.attributes() << ">\n" << suite.cases << "  </testsuite>\n";
  }
  out << "</testsuites>\n";
}

}  // namespace gputime
