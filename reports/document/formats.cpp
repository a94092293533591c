#include "reports/document/formats.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/errors.hpp"

namespace gputime {

std::vector<TestCase> Report::test_cases() const {
  const Document said = document();
  return {{"gputime", said.title, said.code, false, said.summary, said.summary}};
}

std::vector<Metric> Report::metrics() const {
  const Document said = document();
  return {{"gputime_result_exit_code",
           "The exit code of a command about timers or own kernels.",
           {{{{"title", said.title}}, static_cast<double>(said.code)}}}};
}

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const Format& format : formats) {
    names.emplace_back(format.name);
  }
  return names;
}

const Format& format_named(std::string_view name) {
  for (const Format& format : formats) {
    if (format.name == name) {
      return format;
    }
  }
  throw InputError(fmt::format("no format is named \"{}\". The formats are {}", name,
                               fmt::join(format_names(), ", ")));
}

const Format& format_of_file(const std::string& path) {
  for (const Format& format : formats) {
    for (const std::string_view extension : format.extensions) {
      if (!extension.empty() && boost::iends_with(path, extension)) {
        return format;
      }
    }
  }
  return formats.front();
}

void write_json(const Report& report, const Style& /*style*/, std::ostream& out) {
  report.json(out);
}

}  // namespace gputime
