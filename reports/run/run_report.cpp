#include "reports/run/run_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "judge/timers/rating.hpp"
#include "reports/common/phrases.hpp"
#include "reports/run/run_text.hpp"
#include "reports/run/sections.hpp"

namespace gputime {
namespace {

std::string tally_of_gpus(const Fleet& fleet) {
  const auto gpus = fleet.gpus();
  std::map<ExitCode, std::size_t> counts;
  for (const auto& [key, code] : gpus) {
    ++counts[code];
  }
  std::string text =
      fmt::format("{} of {} passed", counts[ExitCode::pass], counted(gpus.size(), "GPU"));
  for (const auto& [code, words] : {std::pair{ExitCode::violation, "failed"},
                                    {ExitCode::unfinished, "incomplete"},
                                    {ExitCode::inconclusive, "inconclusive"}}) {
    text += counts[code] == 0 ? "" : fmt::format(", {} {}", counts[code], words);
  }
  return text;
}

std::vector<Section> measurements(const Record& record) {
  const Evidence evidence(record);
  return {section::accuracy(evidence), section::kernels(evidence), section::histograms(evidence),
          section::cold_and_warm(evidence), section::overhead(evidence)};
}

void describe_one(const Fleet& fleet, const Judgement& judgement, Document& document) {
  document.title = title_of(judgement.record);
  document.context = circumstances(judgement.record);
  for (const std::string& disturbance : judgement.disturbances) {
    document.context.emplace_back(disturbance, Tone::doubtful);
  }
  auto& sections = document.sections;
  // What does not count need not stand between the verdict and the charts.
  const bool passed = judgement.exit_code() == ExitCode::pass;
  sections.insert(sections.end(), {timers_section(fleet), section::notices(fleet),
                                   passed ? Section{} : section::causes(fleet)});
  std::ranges::move(measurements(judgement.record), std::back_inserter(sections));
  sections.insert(sections.end(), {passed ? section::causes(fleet) : Section{},
                                   section::checks(fleet), section::set_up(fleet.members.front())});
}

/// One record's charts under one folded title.
Section drawn(const Member& member) {
  Section all{fmt::format("{}, {}", title_of(member.record), member.record.started), {}, true};
  for (Section& part : measurements(member.whole->record)) {
    std::ranges::copy_if(part.blocks, std::back_inserter(all.blocks),
                         [](const Block& block) { return html_only(block); });
  }
  return all;
}

void describe_many(const Fleet& fleet, Document& document) {
  std::vector<const Member*> all;
  std::set<std::string> drivers;
  std::set<std::string> days;
  std::size_t partial = 0;
  for (const Member& member : fleet.members) {
    all.push_back(&member);
    drivers.insert(member.record.software.driver);
    days.insert(member.record.started);
    partial += std::ranges::count(member.record.selection, "*") == 0 ? 1 : 0;
  }
  document.title = fmt::format("{} on {}", counted(count_gpus(all), "GPU"),
                               counted(hosts_of(all).size(), "host"));
  document.context.emplace_back(
      fmt::format("driver {}; {}, {} to {}", first_few({drivers.begin(), drivers.end()}, 4),
                  counted(all.size(), "record"), *days.begin(), *days.rbegin()));
  if (partial > 0) {
    document.context.emplace_back("only some checks were run in " + counted(partial, "record"),
                                  Tone::doubtful);
  }
  for (const Finding& notice : fleet.notices) {
    if (notice.kind == "fault") {
      document.context.emplace_back(notice.describe(), Tone::bad);
    }
  }
  auto& sections = document.sections;
  sections.insert(sections.end(),
                  {section::gpus(fleet), timers_section(fleet), section::notices(fleet),
                   section::hosts_to_hold(fleet), section::causes(fleet), section::outliers(fleet),
                   section::spread(fleet)});
  if (!fleet.checks.empty()) {
    sections.insert(
        sections.end(),
        {{"Tightest checks", {section::headroom(fleet, 10)}},
         {"Every check's worst headroom", {section::headroom(fleet, fleet.checks.size())}, true}});
  }
  sections.push_back(section::records(fleet));
  for (const Member& member : fleet.members) {
    sections.push_back(member.whole ? drawn(member) : Section{});
  }
}

}  // namespace

std::string Report::summary() const {
  std::vector<std::string> parts;
  if (!fleet_.bad_inputs.empty()) {
    parts.push_back(counted(fleet_.bad_inputs.size(), "input") + " could not be used");
  }
  Hosts lacking;
  for (const Finding& shortfall : fleet_.shortfalls) {
    lacking.insert(shortfall.hosts.begin(), shortfall.hosts.end());
  }
  if (!lacking.empty()) {
    parts.push_back(counted(lacking.size(), "host") + " missing or not as expected");
  }
  if (const Judgement* only = fleet_.only()) {
    parts.push_back(tally_of(*only));
  } else {
    parts.push_back(fleet_.members.empty() ? "no record was judged" : tally_of_gpus(fleet_));
  }
  std::vector<const Member*> odd(fleet_.outliers.size());
  std::ranges::transform(fleet_.outliers, odd.begin(), &Outlier::member);
  if (!odd.empty()) {
    parts.push_back(counted(count_gpus(odd), "outlier"));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

Document Report::document() const {
  Document document{
      .title = "No records",
      .code = fleet_.exit_code(),
      .summary = summary(),
      .sections = {section::bad_inputs(fleet_.bad_inputs), section::shortfalls(fleet_)}};
  if (const Judgement* only = fleet_.only()) {
    describe_one(fleet_, *only, document);
  } else if (fleet_.members.empty()) {
    document.sections.push_back(section::hosts_to_hold(fleet_));
  } else {
    describe_many(fleet_, document);
  }
  return document;
}

std::string Report::conclusion(const Style& style) const {
  // A record's own text has its fault and what the policy did to it.
  List warnings;
  for (const Finding& notice : fleet_.notices) {
    if (notice.kind == "coverage") {
      warnings.items.emplace_back(notice.describe());
    }
  }
  std::string text = warnings.items.empty() ? "" : section_text({"Warnings", {warnings}}, style);
  text += section_text(section::bad_inputs(fleet_.bad_inputs), style);
  for (const auto part : {section::shortfalls, section::outliers}) {
    text += section_text(part(fleet_), style);
  }
  if (!fleet_.shortfalls.empty() && fleet_.hosts().size() > 1) {
    text += section_text(section::hosts_to_hold(fleet_), style);
  }
  return text + verdict_text(fleet_.exit_code(), summary(), style);
}

std::string Report::text(const Style& style) const {
  const Judgement* const only = fleet_.only();
  return only == nullptr ? Subject::text(style) : render_details(*only, style) + conclusion(style);
}

std::string status_word(ExitCode code) {
  std::string word{headline(code)};
  std::ranges::transform(word, word.begin(), [](unsigned char letter) {
    return letter == ' ' ? '_' : static_cast<char>(std::tolower(letter));
  });
  return word;
}

std::string_view unit_word(Unit unit) {
  switch (unit) {
    case Unit::nanoseconds:
      return "ns";
    case Unit::ratio:
      return "ratio";
    case Unit::percent:
      return "percent";
    case Unit::ppm:
      return "ppm";
    case Unit::count:
      break;
  }
  return "count";
}

std::string_view side_word(Side side) { return side == Side::at_most ? "at_most" : "at_least"; }

}  // namespace gputime
