#include "library/measure/wording/ranking_sections.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "library/measure/judging/interpretation.hpp"
#include "library/measure/judging/ranking_verdicts.hpp"
#include "library/measure/wording/kernel_phrases.hpp"
#include "reports/document/charts/charts.hpp"

namespace gputime::own {
namespace {

std::string margin_of(const Ranking& ranking) {
  return fmt::format("{:g}% or {}", 100 * ranking.margin, shown(ranking.least_margin));
}

Text verdict_text(const Ranking::Pair& pair) {
  return {std::string{name(pair.verdict)},
          pair.verdict == Ranking::Verdict::unclear ? Tone::doubtful : Tone::plain};
}

Table ranked_table(const Ranking& ranking) {
  const bool with_rates = std::ranges::any_of(
      ranking.candidates, [](const Timings& each) { return !rates_of(each).empty(); });
  const bool with_previous = ranking.candidates.size() > 2;
  Table table{"lrrrl", {"candidate", "time", "SM clock", "against the first", "verdict"}};
  if (with_previous) {
    table.alignment += 'l';
    table.header.emplace_back("against the one above");
  }
  if (with_rates) {
    table.alignment += 'r';
    table.header.emplace_back("rate");
  }
  const Timings* above = nullptr;
  for (const Timings& each : ranking.candidates) {
    const auto calibrated = each.calibrated();
    const Ranking::Pair pair = ranking.pair(each.name, ranking.candidates.front().name);
    auto& row = table.rows.emplace_back(
        std::vector<Text>{{each.name, ranking.winner == each.name ? Tone::good : Tone::plain},
                          calibrated ? describe(*calibrated) : "-",
                          each.sm_clock_mhz ? fmt::format("{:.0f} MHz", *each.sm_clock_mhz) : "-",
                          above != nullptr && pair.ratio ? describe(*pair.ratio) : "-",
                          above != nullptr ? verdict_text(pair) : "-"});
    if (with_previous) {
      row.push_back(above != nullptr ? verdict_text(ranking.pair(each.name, above->name)) : "-");
    }
    if (with_rates) {
      row.emplace_back(rates_of(each));
    }
    above = &each;
  }
  return table;
}

Charts ranking_charts(const Ranking& ranking) {
  std::vector<DotRow> rows;

  for (const Timings& each : ranking.candidates) {
    const auto ratio = ranking.pair(each.name, ranking.candidates.front().name).ratio;
    if (!ratio || !ranking.method || !calibrated_by(*ranking.method, each)) {
      continue;
    }
    const auto percent = [](double value) {
      return std::isfinite(value) ? std::optional{100 * (value - 1)} : std::nullopt;
    };
    rows.push_back({each.name, {percent(ratio->low), percent(ratio->high)}});
  }
  if (rows.empty()) {
    return {};
  }
  return {{{"Time against the first", "The interval of each ratio",
            dot_plot({{"low end", 3}, {"high end", 1}}, rows, Scale::linear, Unit::percent)}}};
}

Facts ranking_remarks(const Ranking& ranking) {
  Facts remarks;
  const auto add = [&](const std::string& label, const std::string& words) {
    if (std::ranges::none_of(remarks.entries,
                             [&](const auto& entry) { return entry.second.text == words; })) {
      remarks.entries.emplace_back(label, Text{words, Tone::doubtful});
    }
  };
  for (const Ranking::Pair& pair : ranking.pairs) {
    if (!pair.remark.empty()) {
      add("unclear", pair.remark);
    }
  }
  for (const Timings& each : ranking.candidates) {
    for (const Timing& timing : each.methods) {
      if (!timing.measured()) {
        add("absent", fmt::format("{}: {}", name(timing.method), timing.problem));
      }
    }
    for (const Notice& notice : each.notices) {
      const bool of_all = std::ranges::all_of(ranking.candidates, [&](const Timings& other) {
        return std::ranges::count(other.notices, notice.message, &Notice::message) > 0;
      });
      add("notice", of_all ? notice.message : each.name + ": " + notice.message);
    }
  }
  return remarks;
}

}  // namespace

Section ranking_section(const Ranking& ranking) {
  const Timings& first = ranking.candidates.front();
  Section section{label_of({.name = ranking.name, .cache = first.cache, .regime = first.regime}),
                  {ranked_table(ranking)}};
  auto& blocks = section.blocks;
  if (ranking.method) {
    blocks.emplace_back(Text{});
    blocks.emplace_back(Text{
        fmt::format("{} by {}. The calibration is shared, so a ratio is surer than its times. "
                    "Times within {} are the same.",
                    counted(ranking.rounds, "round"), name(*ranking.method), margin_of(ranking)),
        Tone::faint});
  }
  add_apart(section, ranking_remarks(ranking));
  blocks.emplace_back(ranking_charts(ranking));
  return section;
}

std::string outcome_of(const Ranking& ranking) {
  const std::string& first = ranking.candidates.at(0).name;
  const Ranking::Pair next = ranking.pair(ranking.candidates.at(1).name, first);
  if (next.verdict == Ranking::Verdict::same) {
    return fmt::format("{} and {} are the same, within {}", first, next.candidate,
                       margin_of(ranking));
  }
  if (next.verdict == Ranking::Verdict::slower && next.ratio) {
    return fmt::format("{} is {}; {} is slower: {}", first,
                       ranking.winner ? "the fastest" : "first, but does not beat all others",
                       next.candidate, describe(*next.ratio));
  }
  return fmt::format("{} against {} is unclear", first, next.candidate);
}

Json json_of(const Ratio& ratio) {
  return {{"value", ratio.value}, {"low", ratio.low}, {"high", ratio.high}};
}

}  // namespace gputime::own
