#include "library/measure/wording/kernel_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "library/measure/judging/interpretation.hpp"
#include "library/measure/wording/kernel_phrases.hpp"
#include "library/measure/wording/ranking_sections.hpp"
#include "reports/common/phrases.hpp"
#include "reports/common/problem_sections.hpp"
#include "reports/document/charts/charts.hpp"

namespace gputime::own {
namespace {

/// From the least sample to the greatest. Heights are logarithmic, so that a lone outlier shows.
std::string text_histogram(const Timing& timing) {
  constexpr std::size_t bins = 32;
  constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::array<double, bins> counts{};
  const Microseconds range = timing.max - timing.min;
  for (const Microseconds sample : timing.samples) {
    const double place = range.count() > 0 ? (sample - timing.min) / range : 0;
    ++counts.at(std::min(static_cast<std::size_t>(place * bins), bins - 1));
  }
  const double tallest = std::log(std::max(std::ranges::max(counts), 2.0));
  std::string text;
  for (const double count : counts) {
    text += count == 0 ? " " : bars.at(std::lround(std::log(count) / tallest * (bars.size() - 1)));
  }
  return text;
}

std::string conclusion(const Timings& timings) {
  const auto calibrated = timings.calibrated();
  if (!calibrated || !timings.best) {
    return "no calibrated time";
  }
  // The uncertainty of work that waits, or has gaps, grows with the host's time in it.
  const bool includes_host = timings.noticed(Notice::Kind::synchronizes) ||
                             timings.noticed(Notice::Kind::several_kernels) ||
                             timings.noticed(Notice::Kind::unsteady);
  const char* unresolved = includes_host ? ", too uncertain to resolve" : ", too short to resolve";
  const std::string rates = rates_of(timings);
  return fmt::format(
      "{} by {}{}{}{}", describe(*calibrated), name(*timings.best),
      timings.sm_clock_mhz ? fmt::format(" at {:.0f} MHz", *timings.sm_clock_mhz) : "",
      calibrated->resolved() ? "" : unresolved, rates.empty() ? "" : "; " + rates);
}

Table figures(const Timings& timings) {
  Table table{
      "lrrrrrrr",
      {"method", "samples", "first", "median", "99% interval", "mean ± σ", "offset", "calibrated"}};
  for (const Timing& each : timings.methods) {
    if (each.measured()) {
      const auto& calibrated = each.calibrated;
      table.rows.push_back({{std::string{name(each.method)}, Tone::code},
                            fmt::format("{}{}", each.samples.size(), each.converged ? "" : "*"),
                            shown(each.first),
                            shown(each.median),
                            fmt::format("{} to {}", shown(each.low), shown(each.high)),
                            fmt::format("{} ± {}", shown(each.mean), shown(each.deviation)),
                            calibrated ? shown(calibrated->offset) : "-",
                            {calibrated ? describe(*calibrated) : "-",
                             timings.best == each.method ? Tone::good : Tone::plain}});
    }
  }
  return table;
}

Table histograms(const Timings& timings) {
  Table table{"lrlr", {"method", "min", "histogram", "max"}};
  for (const Timing& each : timings.methods) {
    if (each.measured()) {
      table.rows.push_back({{std::string{name(each.method)}, Tone::code},
                            shown(each.min),
                            {text_histogram(each), Tone::code,
                             histogram({{{"", static_cast<int>(each.method)}, samples_ns(each)}},
                                       Unit::nanoseconds, Tails::shown)},
                            shown(each.max)});
    }
  }
  return table;
}

Section section_of(const Timings& timings, bool with_set_up) {
  Section section{label_of(timings)};
  auto& blocks = section.blocks;
  if (with_set_up) {
    blocks.emplace_back(Text{title_of(*timings.record), Tone::faint});
    std::ranges::copy(circumstances(*timings.record), std::back_inserter(blocks));
  }
  blocks.emplace_back(Text{"first call, with a sync: " + shown(timings.first_call)});
  if (std::ranges::any_of(timings.methods, &Timing::measured)) {
    blocks.insert(blocks.end(), {figures(timings), Text{}, histograms(timings)});
  }
  Facts remarks;
  for (const Timing& each : timings.methods) {
    if (!each.measured()) {
      remarks.entries.emplace_back("absent",
                                   fmt::format("{}: {}", name(each.method), each.problem));
    }
  }
  if (std::ranges::any_of(timings.methods,
                          [](const Timing& each) { return each.measured() && !each.converged; })) {
    remarks.entries.emplace_back(
        "*", "Sampling reached its limit before the interval was narrow enough.");
  }
  for (const Notice& notice : timings.notices) {
    remarks.entries.emplace_back("notice", Text{notice.message, Tone::doubtful});
  }
  if (!remarks.entries.empty()) {
    blocks.insert(blocks.end(), {Text{}, remarks});
  }
  return section;
}

/// Why the exit code is not zero.
std::string problem_of(const std::vector<Item>& items) {
  const ExitCode code = worst_status(items);
  if (code == ExitCode::bad_input) {
    return counted(std::ranges::count(items, code, &Item::status), "input") + " could not be used";
  }
  const Item& first = *std::ranges::find(items, code, &Item::status);
  return (code == ExitCode::unfinished ? first.subject.name + ' ' : "") + first.cause.text;
}

}  // namespace

Document KernelReport::document() const {
  const ExitCode code = exit_code();
  Document document{.title = "Own kernels",
                    .code = code,
                    .banner = code == ExitCode::pass ? Text{"TIMED"} : Text{},
                    .summary = counted(timed_.size(), "record"),
                    .sections = {section::bad_inputs(timed_.bad_inputs)}};
  const bool single = timed_.size() == 1;
  for (const Ranking& ranking : timed_.rankings) {
    document.sections.push_back(ranking_section(ranking, !single));
    for (const Timings& candidate : ranking.candidates) {
      Section& details = document.sections.emplace_back(section_of(candidate, false));
      details.folded = true;
      details.in_text = false;
    }
  }
  Table overview{"lrl", {"kernel", "calibrated", "notices"}};
  for (const Timings& timings : timed_.kernels) {
    document.sections.push_back(section_of(timings, !single));
    overview.rows.push_back({label_of(timings), conclusion(timings), notice_names(timings)});
  }
  if (single && timed_.kernels.empty()) {
    const Ranking& only = timed_.rankings.front();
    document.title = title_of(*only.record);
    document.context = circumstances(*only.record);
    document.banner = document.code == ExitCode::pass ? Text{"RANKED"} : Text{};
    document.summary = outcome_of(only);
  } else if (single) {
    const Timings& only = timed_.kernels.front();
    document.title = title_of(*only.record);
    document.context = circumstances(*only.record);
    document.summary = fmt::format("{}: {}{}", label_of(only), conclusion(only),
                                   only.notices.empty() ? "" : "; see the notices");
  } else if (!timed_.kernels.empty()) {
    document.sections.push_back({"All kernels", {overview}});
  }
  if (document.code != ExitCode::pass) {
    document.summary = problem_of(items()) + "; " + document.summary;
  }
  return document;
}

}  // namespace gputime::own
