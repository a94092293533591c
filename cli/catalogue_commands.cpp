// The `list` and `explain` commands.

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "reports/catalogue/catalogue_report.hpp"
#include "reports/catalogue/cost_catalogue.hpp"
#include "reports/catalogue/glossary.hpp"
#include "reports/document/formats.hpp"

namespace gputime::cli {

namespace {

struct Entries {
  Selection checks;
  comparing::CostSelection costs;
};

/// Throws InputError for a pattern that names neither a check nor a cost.
Entries entries_named(const std::vector<std::string>& patterns, Level level) {
  Entries entries;
  std::vector<std::string> of_checks;
  std::vector<std::string> of_audits;
  for (const std::string& pattern : patterns) {
    const comparing::CostSelection named = comparing::select_costs(pattern);
    if (named.empty()) {
      (&catalogue_for(pattern) == &catalogue() ? of_checks : of_audits).push_back(pattern);
    }
    std::ranges::copy_if(
        named, std::back_inserter(entries.costs),
        [&](const comparing::Cost* cost) { return std::ranges::count(entries.costs, cost) == 0; });
  }
  entries.checks = select_strictly(of_checks, level);
  std::ranges::copy(select_strictly(of_audits, level, audit_catalogue()),
                    std::back_inserter(entries.checks));
  return entries;
}

Entries entries_to_explain(const std::string& subject) {
  try {
    return entries_named({subject}, Level::full);
  } catch (const InputError& error) {
    throw InputError(error.what() + std::string{"\n`gputime explain glossary` lists the terms."});
  }
}

}  // namespace

ExitCode list(const ListOptions& options) {
  // Scripts pass the plain list of ids to `run`, so it has no costs and no checks of an audit.
  const auto all =
      options.ids ? std::vector<std::string>{"*"} : std::vector<std::string>{"*", "audit", "cost"};
  const auto [checks, costs] =
      entries_named(options.patterns.empty() ? all : options.patterns, options.level);
  if (options.markdown) {
    std::cout << reference_page(checks, costs);
  } else if (options.ids) {
    for (const Check* check : checks) {
      std::cout << check->id << '\n';
    }
    for (const comparing::Cost* cost : costs) {
      std::cout << cost->full_id() << '\n';
    }
  } else {
    const Style style = Style::for_descriptor(STDOUT_FILENO);
    std::cout << text_of(list_of_claims(checks), style) << text_of(list_of_costs(costs), style);
  }
  return ExitCode::pass;
}

ExitCode explain(const std::vector<std::string>& words) {
  const std::string subject = fmt::to_string(fmt::join(words, " "));
  std::vector<Section> sections{glossary_section(subject)};
  if (sections.front().blocks.empty()) {
    const auto [checks, costs] = entries_to_explain(subject);
    sections = explanations(checks);
    for (const comparing::Cost& cost : comparing::costs()) {
      // A cost may have the same short id as a check.
      if (cost.id == subject || std::ranges::count(costs, &cost) > 0) {
        sections.push_back(explanation(cost));
      }
    }
  }
  for (const Section& section : sections) {
    std::cout << text_of(section, Style::for_descriptor(STDOUT_FILENO));
  }
  return ExitCode::pass;
}

}  // namespace gputime::cli
