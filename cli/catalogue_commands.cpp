// The `list` and `explain` commands.

#include <unistd.h>

#include <iostream>

#include "cli/commands.hpp"
#include "reports/catalogue/catalogue_report.hpp"
#include "reports/catalogue/glossary.hpp"
#include "reports/document/formats.hpp"

namespace gputime::cli {

ExitCode list(const ListOptions& options) {
  const Selection checks = select_strictly(
      options.patterns.empty() ? std::vector<std::string>{"*"} : options.patterns, options.level);
  if (options.markdown) {
    std::cout << reference_page(checks);
  } else if (options.ids) {
    for (const Check* check : checks) {
      std::cout << check->id << '\n';
    }
  } else {
    std::cout << text_of(list_of_claims(checks), Style::for_descriptor(STDOUT_FILENO));
  }
  return ExitCode::pass;
}

ExitCode explain(const std::string& subject) {
  const Section term = glossary_section(subject);
  for (const Section& section : term.blocks.empty()
                                    ? explanations(select_strictly({subject}, Level::full))
                                    : std::vector{term}) {
    std::cout << text_of(section, Style::for_descriptor(STDOUT_FILENO));
  }
  return ExitCode::pass;
}

}  // namespace gputime::cli
