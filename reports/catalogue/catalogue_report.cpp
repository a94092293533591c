#include "reports/catalogue/catalogue_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "judge/selftest/trials.hpp"
#include "reports/catalogue/cost_catalogue.hpp"

namespace gputime {
namespace {

std::string case_of(const Check& check) {
  return check.id.substr(std::min(check.family().size() + 1, check.id.size()));
}

std::string title_of(const Selection& family) {
  return family.size() == 1 ? family.front()->id : family.front()->family() + ".*";
}

/// Each distinct text among the family's cases, with the cases named where they differ.
std::string across(const Selection& family, const auto& text_of) {
  std::vector<std::pair<std::string, std::vector<std::string>>> variants;
  for (const Check* check : family) {
    const std::string text{std::invoke(text_of, *check)};
    auto variant = std::ranges::find(variants, text, [](const auto& each) { return each.first; });
    if (variant == variants.end()) {
      variant = variants.insert(variant, {text, {}});
    }
    variant->second.push_back(case_of(*check));
  }
  const auto parts = mapped(variants, [](const auto& each) {
    return fmt::format("({}) {}", comma_separated(each.second), each.first);
  });
  return variants.size() == 1 ? variants.front().first : fmt::to_string(fmt::join(parts, " "));
}

std::string kind_of(const Check& check) {
  return fmt::format("{}, {}, {} level{}",
                     check.basis == Basis::documented ? "documented by NVIDIA" : "observed",
                     check.logic == Logic::invariant ? "on every sample" : "statistical",
                     name(check.level), check.must_pass ? "" : ", not required");
}

std::string vouching_of(const Check& check) {
  const auto names = mapped(check.vouches_for, [](Method each) { return std::string{name(each)}; });
  return names.empty() ? "no method" : comma_separated(names);
}

/// Gives the first of the check's minimums, which is for its figure.
std::string least_of(const Check& check) {
  const LeastEvidence& least = check.least.front();
  const Count* const count = std::get_if<Count>(&least.of);
  if (count == nullptr || count->key.ends_with("_ns")) {
    return counted(least.amount, "sample");
  }
  return fmt::format("a count `{}` of {}", count->key, least.amount);
}

std::string excuses_of(const Check& check) {
  const auto descriptions = mapped(check.excuses, &Excuse::description);
  return descriptions.empty() ? "never" : fmt::format("if {}", fmt::join(descriptions, ", or if "));
}

/// The faults under which one of the checks must fail.
std::vector<std::string> faults_that_fail(const Selection& checks) {
  std::vector<std::string> names;
  for (const Check* check : checks) {
    for (const Fault fault : check->faults) {
      if (row_of(faults, fault).symptom == Symptom::violation &&
          std::ranges::count(names, name(fault)) == 0) {
        names.emplace_back(name(fault));
      }
    }
  }
  return names;
}

/// All but the claim.
Facts facts_of(const Selection& family) {
  const auto cases = mapped(family, [](const Check* check) {
    return case_of(*check) + (check->subject.empty() ? "" : fmt::format(" ({})", check->subject));
  });
  std::vector<std::pair<std::string, Text>> fields;
  if (family.size() > 1) {
    fields.emplace_back("cases", comma_separated(cases));
  } else if (!family.front()->subject.empty()) {
    fields.emplace_back("case", cases.front());
  }
  for (const std::string& exemption : family.front()->not_for) {
    fields.emplace_back("not for", exemption);
  }
  const auto bound = [](const Check& check) {
    return fmt::format("{} {}", phrase(check.bound.side), check.bound.rule);
  };
  append(fields, {{"figure", across(family, [](const Check& check) { return check.figure.name; })},
                  {"bound", across(family, bound)},
                  {"why", across(family, &Check::reason)},
                  {"cause", across(family, &Check::cause)},
                  {"kind", across(family, kind_of)}});
  if (family.front()->is_of_audit()) {
    fields.emplace_back("failed by", across(family, &Check::faulty_timer));
  } else {
    fields.emplace_back("faults", comma_separated(faults_that_fail(family)));
  }
  fields.emplace_back("each round needs", across(family, least_of));
  if (std::ranges::any_of(family, [](const Check* check) { return !check->excuses.empty(); })) {
    fields.emplace_back("excused", across(family, excuses_of));
  }
  if (std::ranges::any_of(family, [](const Check* check) { return !check->vouches_for.empty(); })) {
    fields.emplace_back("vouches for", across(family, vouching_of));
  }
  return {fields};
}

std::string fault_reference() {
  std::string page =
      "\n## Faults\n\n`gputime selftest` and `gputime run --inject` make a fault in one of three "
      "ways.\n\n";
  for (const MechanismInfo& mechanism : mechanisms) {
    page += fmt::format("- **{}:** {}\n", mechanism.name, mechanism.meaning);
  }
  page += "\n| Fault | What goes wrong | How | Verdict |\n|---|---|---|---|\n";
  for (const FaultInfo& fault : faults) {
    page += fmt::format("| `{}` | {} | {} | {} |\n", fault.name, fault.summary,
                        row_of(mechanisms, fault.mechanism).name,
                        name(expected_verdict(fault.symptom)));
  }
  return page;
}

}  // namespace

Section list_of_claims(const Selection& checks) {
  Table table{"lrl"};
  for (const Selection& family : chunks(checks, &Check::family)) {
    table.rows.push_back({title_of(family),
                          family.size() > 1 ? fmt::format("×{}", family.size()) : "",
                          family.front()->claim});
  }
  const Text hint{counted(checks.size(), "check") + ". `gputime explain CHECK` says more."};
  return checks.empty() ? Section{} : Section{"", {table, Text{}, hint}};
}

std::vector<Section> explanations(const Selection& checks) {
  std::vector<Section> sections;
  for (const Selection& family : chunks(checks, &Check::family)) {
    Facts facts = facts_of(family);
    facts.entries.emplace(facts.entries.begin(), "claim", across(family, &Check::claim));
    if (family.size() == 1) {
      std::vector<std::string> needs;
      for (const Experiment& need : needs_of(family)) {
        if (std::ranges::count(needs, need.id) == 0) {
          needs.push_back(need.id);
        }
      }
      facts.entries.emplace_back("needs", comma_separated(needs));
    }
    sections.push_back({title_of(family), {std::move(facts)}});
  }
  return sections;
}

std::string reference_page(const Selection& checks, const comparing::CostSelection& costs) {
  const auto of_audit = std::ranges::count_if(checks, &Check::is_of_audit);
  std::string page = fmt::format(
      "# Checks\n\n<!-- Generated by `gputime list --markdown`. -->\n\n"
      "Catalogue version {} has {} checks of a machine. The suite [audit](#audit) has {} checks of "
      "a timer. [Judging](judging.md) says how a figure and its bound "
      "become a verdict, and the [glossary](glossary.md) explains the terms. The last sections "
      "list the [costs](#costs) and the [faults](#faults). Another page lists [the calls and "
      "fields that the checks hold](timing-surface.md).\n",
      catalogue_version(), std::ssize(checks) - of_audit, of_audit);
  std::string suite;
  for (const Selection& family : chunks(checks, &Check::family)) {
    if (suite != family.front()->suite()) {
      suite = family.front()->suite();
      page += fmt::format("\n## {}\n", suite);
    }
    page += fmt::format("\n### `{}`\n\n{}\n\n", title_of(family), across(family, &Check::claim));
    for (const auto& [label, value] : facts_of(family).entries) {
      page += fmt::format("- **{}:** {}\n", label, value.text);
    }
  }
  return page + cost_reference(costs) + fault_reference();
}

}  // namespace gputime
