#include "reports/run/run_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "record/kernel.hpp"
#include "record/medians.hpp"
#include "reports/common/phrases.hpp"
#include "reports/document/formats.hpp"

namespace gputime {
namespace {

std::string heading(const Record& record, const Style& style) {
  std::string text = style.bold(printable(title_of(record))) + '\n';
  for (const Text& line : circumstances(record)) {
    const std::string words = printable(line.text);
    text += (line.tone == Tone::bad ? style.as(Verdict::fail, words) : words) + '\n';
  }
  return text;
}

std::string timing_table(const Record& record, const Style& style) {
  const Evidence evidence(record);
  TextTable table("l" + std::string(methods.size() + 1, 'r'));
  std::vector<std::string> header{style.bold("median"), style.bold("witness")};
  for (const MethodInfo& method : methods) {
    header.push_back(style.bold(method.name));
  }
  table.add(header);
  bool any = false;
  for (const KernelInfo& kernel : canonical_kernels) {
    if (const auto witness = typical_witness(evidence, kernel.name)) {
      std::vector<std::string> row{std::string{kernel.name}, format_duration(*witness)};
      for (const MethodInfo& method : methods) {
        const auto reading = typical(evidence, method.value, kernel.name, "reading_ns");
        row.push_back(reading ? format_duration(*reading) : "-");
      }
      table.add(row);
      any = true;
    }
  }
  return any ? '\n' + table.render() : "";
}

/// Failures in full. The rest are many with one cause, so they are grouped by it.
std::string problems(const Judgement& judgement, const Style& style) {
  std::string text;
  std::map<std::tuple<Verdict, bool, std::string>, std::vector<const Outcome*>> groups;
  for (const Outcome& outcome : judgement.outcomes) {
    if (outcome.verdict == Verdict::fail) {
      text += fmt::format("\n{} {}{}\n{}", style.as(Verdict::fail, "fail"), style.bold(outcome.id),
                          outcome.required ? "" : " (not required)", describe(outcome));
    } else if (outcome.verdict != Verdict::pass) {
      groups[{outcome.verdict, !outcome.required, outcome.cause}].push_back(&outcome);
    }
  }
  constexpr std::size_t most_named = 6;
  for (const auto& [key, members] : groups) {
    const auto& [verdict, optional, cause] = key;
    text += fmt::format("\n{}{}: {}\n", style.as(verdict, name(verdict)),
                        optional ? " (not required)" : "", printable(cause));
    for (std::size_t index = 0; index < std::min(members.size(), most_named); ++index) {
      const Outcome& outcome = *members[index];
      text += "  " + outcome.id;
      if (outcome.figure && verdict != Verdict::unsupported) {
        text +=
            fmt::format(": {}, {}", with_interval(outcome.figure->estimate, outcome.figure->unit),
                        bound_of(*outcome.figure));
      }
      text += '\n';
    }
    if (members.size() > most_named) {
      text += fmt::format("  and {} more\n", members.size() - most_named);
    }
  }
  return text;
}

std::string notices(const Judgement& judgement, const Style& style) {
  std::string text;
  const auto add = [&](std::string_view label, const std::vector<std::string>& sentences) {
    for (const std::string& sentence : sentences) {
      text += fmt::format("{}: {}\n", style.as(Verdict::inconclusive, label), printable(sentence));
    }
  };
  add("disturbance", judgement.disturbances);
  add("override", judgement.overrides);
  add("warning", judgement.warnings);
  return text.empty() ? "" : '\n' + text;
}

std::string suites(const Judgement& judgement, const Style& style) {
  TextTable table("ll");
  Tally suite;
  for (auto outcome = judgement.outcomes.begin(); outcome != judgement.outcomes.end(); ++outcome) {
    ++suite[outcome->verdict];
    if (outcome + 1 == judgement.outcomes.end() || outcome[1].suite() != outcome->suite()) {
      table.add({std::string{outcome->suite()}, describe(std::exchange(suite, {}), style)});
    }
  }
  return '\n' + table.render();
}

}  // namespace

std::string describe(const Outcome& outcome) {
  std::string text;
  for (const auto& [label, value] : facts_of(outcome).entries) {
    text += labelled(label, value.text);
  }
  return text;
}

std::string render_details(const Judgement& judgement, const Style& style) {
  return heading(judgement.record, style) + timing_table(judgement.record, style) +
         problems(judgement, style) + notices(judgement, style) + suites(judgement, style);
}

std::string render_text(const Judgement& judgement, const Style& style) {
  return render_details(judgement, style) +
         verdict_text(judgement.exit_code(), tally_of(judgement), style);
}

}  // namespace gputime
