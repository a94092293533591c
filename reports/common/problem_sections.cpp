#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "reports/common/phrases.hpp"
#include "reports/document/charts/charts.hpp"
#include "reports/run/sections.hpp"

namespace gputime::section {
namespace {

/// Beyond these, more of the same tells a reader nothing. JSON and CSV have them all.
constexpr std::size_t most_causes = 30;
constexpr std::size_t most_outliers = 100;
constexpr std::size_t most_checks_named = 8;

template <typename Item>
std::span<const Item> leading(const std::vector<Item>& items, std::size_t most) {
  return std::span{items}.first(std::min(items.size(), most));
}

void say_what_is_left(Section& section, std::size_t count, std::size_t most) {
  if (count > most) {
    section.blocks.emplace_back(
        Text{fmt::format("The JSON and CSV reports have {} more.", count - most), Tone::faint});
  }
}

/// "agreement.order ×13, clocks.rate.gpu"
std::string by_claim(const std::vector<std::string>& ids) {
  return first_few(by_family(ids), most_checks_named);
}

Facts facts_about(const Cause& cause, bool many) {
  const Outcome& example = cause.tightest->outcome;
  Facts facts;
  if (many) {
    facts.entries.emplace_back("where",
                               fmt::format("{} on {}", counted(count_gpus(cause.members), "GPU"),
                                           name_hosts(hosts_of(cause.members))));
  }
  facts.entries.emplace_back(cause.checks.size() == 1 ? "check" : "checks", by_claim(cause.checks));
  if (cause.checks.size() > 1 || many) {
    facts.entries.emplace_back(
        example.figure ? "worst" : "example",
        example.id + (many ? " on " + place_of(cause.tightest->member->record) : ""));
  }
  for (auto& [label, text] : facts_of(example).entries) {
    if (label == "bound" && example.figure) {
      text.drawing = {escape_markup(text.text) +
                      gauge(*example.figure, tone_of(example.verdict)).markup};
    }
    if (label != "cause") {
      facts.entries.emplace_back(label, text);
    }
  }
  return facts;
}

}  // namespace

Section bad_inputs(const std::vector<BadInput>& inputs) {
  List list;
  for (const BadInput& input : inputs) {
    list.items.emplace_back(describe(input), Tone::bad);
  }
  return listed("Inputs that could not be used", std::move(list));
}

Section shortfalls(const Fleet& fleet) {
  List list;
  for (const Finding& shortfall : fleet.shortfalls) {
    list.items.emplace_back(shortfall.describe(), Tone::bad);
  }
  return listed("Missing or not as expected", std::move(list));
}

Section causes(const Fleet& fleet) {
  Section section{"What did not pass, by cause"};
  for (const Cause& cause : leading(fleet.causes, most_causes)) {
    const Outcome& example = cause.tightest->outcome;
    section.blocks.emplace_back(Subheading{
        {verdict_of(example.verdict, example.required) + ": " + cause.text,
         example.exit_code() == ExitCode::pass ? Tone::faint : tone_of(example.verdict)}});
    section.blocks.emplace_back(facts_about(cause, fleet.members.size() > 1));
  }
  say_what_is_left(section, fleet.causes.size(), most_causes);
  return section;
}

Section notices(const Fleet& fleet) {
  const std::size_t host_count = fleet.hosts().size();
  List list;
  for (const Finding& notice : fleet.notices) {
    // A fault stands with the verdict.
    if (notice.kind != "fault") {
      list.items.emplace_back(
          fmt::format("{}: {}", notice.kind == "override" ? "override" : "warning",
                      notice.hosts.size() == host_count ? notice.message : notice.describe()),
          Tone::doubtful);
    }
  }
  return listed("Overrides and warnings", std::move(list));
}

Section outliers(const Fleet& fleet) {
  if (fleet.outliers.empty()) {
    return {};
  }
  Table table{"llrrr", {"GPU", "what", "takes", "like GPUs take", "ratio"}};
  for (const Outlier& outlier : leading(fleet.outliers, most_outliers)) {
    table.rows.push_back(
        {place_of(outlier.member->record),
         outlier.vital->name,
         format_duration(outlier.value_ns),
         format_duration(outlier.typical_ns),
         {format_quantity(outlier.value_ns / outlier.typical_ns, Unit::ratio), Tone::doubtful}});
  }
  Section section{"Outliers among like GPUs", {table}};
  say_what_is_left(section, fleet.outliers.size(), most_outliers);
  return section;
}

Section hosts_to_hold(const Fleet& fleet) {
  const Hosts held = fleet.hosts_to_hold();
  if (held.empty()) {
    return {};
  }
  Section section{"Hosts that did not pass"};
  if (const std::string list = hostlist(held); !list.empty()) {
    section.blocks.emplace_back(Verbatim{drain_command(list)});
  }
  for (const std::string& host : held) {
    if (!is_plain_name(host)) {
      section.blocks.emplace_back(
          Text{fmt::format("Also \"{}\", whose name is not safe in a command.", host), Tone::bad});
    }
  }
  return section;
}

}  // namespace gputime::section
