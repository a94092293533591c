#include "reports/catalogue/glossary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "core/kernel.hpp"
#include "core/method_info.hpp"
#include "suites/faults.hpp"

namespace gputime {
namespace {

constexpr std::string_view glossary_page =
#include "glossary.inc"
    ;

constexpr std::string_view methods_page =
#include "methods_page.inc"
    ;

/// From the page's table of kernels, with rows of the form "| `name`, `name` | work |".
std::string_view work_of(const Kernel& kernel) {
  const std::string_view table = methods_page.substr(methods_page.find("## Kernels"));
  const std::size_t start = table.find("| ", table.find(fmt::format("`{}`", kernel.name))) + 2;
  return table.substr(start, table.find(" |", start) - start);
}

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
  for (const Kernel& kernel : canonical_kernels) {
    terms.entries.emplace_back(
        kernel.name,
        fmt::format("A kernel that every method times. Its work: {}.", work_of(kernel)));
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
  const auto is_asked = [&](std::string_view word) {
    const auto folded = [](unsigned char letter) {
      return letter == '_' || letter == '-' ? ' ' : std::tolower(letter);
    };
    return std::ranges::equal(term, word, {}, folded, folded);
  };
  // A word may have two meanings, as `burst` has.
  Facts meanings = all_terms();
  std::erase_if(meanings.entries, [&](const auto& entry) { return !is_asked(entry.first); });
  if (!meanings.entries.empty()) {
    return {"", {std::move(meanings)}};
  }
  return is_asked("glossary") ? Section{"Glossary", {glossary_entries()}} : Section{};
}

}  // namespace gputime
