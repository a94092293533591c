#include "reports/catalogue/glossary.hpp"

#include <strings.h>

#include <sstream>

namespace gputime {
namespace {

constexpr std::string_view glossary_page =
#include "glossary.inc"
    ;

/// The page is a table, with rows of the form "| **term** | meaning |".
Facts glossary_entries() {
  constexpr std::string_view start = "| **";
  constexpr std::string_view middle = "** | ";
  Facts facts;
  std::istringstream lines{std::string{glossary_page}};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(start)) {
      const std::size_t split = line.find(middle);
      const std::size_t meaning = split + middle.size();
      facts.entries.emplace_back(line.substr(start.size(), split - start.size()),
                                 line.substr(meaning, line.rfind(" |") - meaning));
    }
  }
  return facts;
}

}  // namespace

Section glossary_section(std::string_view term) {
  const auto is_asked = [asked = std::string{term}](const std::string& word) {
    return strcasecmp(asked.c_str(), word.c_str()) == 0;
  };
  const Facts all = glossary_entries();
  for (const auto& [word, meaning] : all.entries) {
    if (is_asked(word)) {
      return {word, {meaning}};
    }
  }
  return is_asked("glossary") ? Section{"Glossary", {all}} : Section{};
}

}  // namespace gputime
