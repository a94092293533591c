#include "reports/document/formats.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/errors.hpp"

namespace gputime {

std::vector<std::string> format_names() {
  return mapped(formats, [](const Format& format) { return std::string{format.name}; });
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

std::string_view unit_word(Unit unit) { return unit == Unit::nanoseconds ? "ns" : name(unit); }

}  // namespace gputime
