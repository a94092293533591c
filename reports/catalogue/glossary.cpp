#include "reports/catalogue/glossary.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <sstream>

#include "record/method_info.hpp"
#include "suites/faults.hpp"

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

/// The glossary, and the names that the program declares.
Facts all_terms() {
  Facts terms = glossary_entries();
  for (const MethodInfo& method : methods) {
    terms.entries.emplace_back(method.name,
                               fmt::format("The method that times {}.", method.measures));
  }
  for (const MechanismInfo& mechanism : mechanisms) {
    terms.entries.emplace_back(mechanism.name,
                               fmt::format("A kind of fault. {}", mechanism.meaning));
  }
  for (const FaultInfo& fault : faults) {
    terms.entries.emplace_back(
        fault.name,
        fmt::format("A fault ({}): {}.", row_of(mechanisms, fault.mechanism).name, fault.summary));
  }
  return terms;
}

}  // namespace

Section glossary_section(std::string_view term) {
  const auto is_asked = [asked = std::string{term}](const std::string& word) {
    return strcasecmp(asked.c_str(), word.c_str()) == 0;
  };
  for (const auto& entry : all_terms().entries) {
    if (is_asked(entry.first)) {
      return {"", {Facts{{entry}}}};
    }
  }
  return is_asked("glossary") ? Section{"Glossary", {glossary_entries()}} : Section{};
}

}  // namespace gputime
