#include "reports/document/formats.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/errors.hpp"

namespace gputime {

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

std::string_view unit_word(Unit unit) {
  constexpr auto words = std::to_array<Named<Unit>>({{Unit::nanoseconds, "ns"},
                                                     {Unit::ratio, "ratio"},
                                                     {Unit::percent, "percent"},
                                                     {Unit::ppm, "ppm"},
                                                     {Unit::count, "count"}});
  return row_of(words, unit).name;
}

std::string_view side_word(Side side) { return side == Side::at_most ? "at_most" : "at_least"; }

}  // namespace gputime
