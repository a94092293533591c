#include "reports/timers/timers_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "judge/items.hpp"
#include "reports/common/measurement_sections.hpp"
#include "reports/common/phrases.hpp"
#include "reports/common/problem_sections.hpp"
#include "reports/common/rating_section.hpp"

namespace gputime {
namespace {

std::string shortest(const TimerError& error, double share) {
  const double duration = error.shortest_within(share);
  return std::isfinite(duration) ? format_duration(duration) : "none";
}

std::string error_at(const TimerError& error, const TimerQuestion& question) {
  return format_quantity(100 * error.bound_at(question.duration) / question.duration,
                         Unit::percent);
}

Section errors_section(const std::vector<TimerRating>& assessments,
                       const std::optional<TimerQuestion>& question) {
  Table table{"lrrrrrrl",
              {"method", "offset", "spread", "rate error", "resolution",
               "shortest kernel within 1%", "within 5%", "checks"}};
  if (question) {
    table.alignment += 'r';
    table.header.push_back("at " + format_duration(question->duration));
  }
  for (const TimerRating& rating : assessments) {
    const auto& error = rating.error;
    const Text method{std::string{rating.method->name}, Tone::code};
    if (error) {
      table.rows.push_back({method, signed_duration(error->offset.typical),
                            "± " + format_duration(error->offset.spread),
                            rating.method->clock == Clock::host
                                ? "reference"
                                : format_quantity(1e6 * error->rate, Unit::ppm),
                            format_duration(error->resolution), shortest(*error, 0.01),
                            shortest(*error, 0.05), status_of(rating)});
      if (question) {
        table.rows.back().emplace_back(error_at(*error, *question));
      }
    } else {
      auto& row = table.rows.emplace_back(table.header.size(), "-");
      row.at(0) = method;
      row.at(7) = !rating.method->times_the_kernel() ? Text{"times no kernel", Tone::faint}
                                                     : Text{"not measured", Tone::doubtful};
    }
  }
  const Facts key{{
      {"offset", "The median of the reading minus the witness, which is the kernel's own time."},
      {"spread", "95% of errors are within this distance of their kernel's median error."},
      {"within", "On kernels at least this long, a raw reading is within 1% or 5% of the witness."},
  }};
  return {"Each method's error", {table, Text{}, key}};
}

Section meanings() {
  Table table{"ll", {"method", "times"}};
  for (const MethodInfo& method : methods) {
    table.rows.push_back({{std::string{method.name}, Tone::code}, std::string{method.measures}});
  }
  return {"What each method measures", {table}};
}

/// The values of JSON and CSV.
std::vector<Extra> extras_of(const TimerRating& timer) {
  const TimerError error = timer.error.value_or(TimerError{{NAN, NAN, NAN}, NAN, NAN});
  return {{"method", std::string{timer.method->name}},
          {"standing", std::string{name(timer.soundness)}},
          {"offset_ns", error.offset.typical},
          {"worst_offset_ns", std::abs(error.offset.worst)},
          {"spread_ns", error.offset.spread},
          {"rate_error_ppm", 1e6 * error.rate},
          {"resolution_ns", error.resolution},
          {"shortest_within_1_percent_ns", error.shortest_within(0.01)},
          {"shortest_within_5_percent_ns", error.shortest_within(0.05)}};
}

std::string recommendation(const TimerAssessment& assessment,
                           const std::optional<TimerQuestion>& question) {
  const auto best = std::ranges::find_if(assessment.timers, &TimerRating::usable);
  const std::optional<TimerError> error =
      best == assessment.timers.end() ? std::nullopt : best->error;
  if (!error) {
    return "no method can be recommended, as none has passed its checks";
  }
  const std::string_view method = best->method->name;
  if (!question) {
    return fmt::format("{} is the most accurate, at {}; it is within 1% on kernels of {} or more",
                       method, signed_duration(error->offset.typical), shortest(*error, 0.01));
  }
  const std::string asked = fmt::format("a kernel of {} within {:.3g}%",
                                        format_duration(question->duration), 100 * question->share);
  std::vector<std::string> good = assessment.good_enough(*question);
  if (good.empty()) {
    return fmt::format(
        "no method is good enough for {}; {} may be {} off. gputime::measure subtracts the offset",
        asked, method, error_at(*error, *question));
  }
  const std::string first = good.front();
  good.erase(good.begin());
  return fmt::format("for {}, use {}{}", asked, first,
                     good.empty() ? "" : "; also good enough: " + comma_separated(good));
}

std::string caveats(const TimerAssessment& assessment) {
  const std::string& fault = assessment.fleet.records.front().record.fault;
  std::string text = fault.empty() ? "" : fault_notice(fault) + "; ";
  for (const HostFinding& shortfall : assessment.fleet.shortfalls) {
    text += shortfall.message + "; ";
  }
  std::vector<std::string> unsound;
  for (const TimerRating& each : assessment.timers) {
    if (each.soundness == Soundness::unsound) {
      unsound.emplace_back(each.method->name);
    }
  }
  return unsound.empty() ? text : text + "do not rely on " + comma_separated(unsound) + "; ";
}

}  // namespace

PlainReport timers_report(const TimerAssessment& assessment,
                          const std::optional<TimerQuestion>& question) {
  const Judgement& judgement = *assessment.fleet.only();
  Record set_up = assessment.fleet.records.front().record;
  // This command always runs only some checks, and the table says how many.
  set_up.selection.clear();
  ReportParts report{.kind = {"timers", mapped(extras_of(assessment.timers.front()), &Extra::name)},
                     .items = items_of(assessment.fleet),
                     .tables = {{"host", set_up.host},
                                {"gpu", set_up.gpu},
                                {"software", set_up.software},
                                {"fault", set_up.fault}}};
  std::erase_if(report.items, [](const Item& item) {
    return item.status == ExitCode::pass && item.kind != name(FindingKind::fault);
  });
  for (const TimerRating& timer : assessment.timers) {
    report.items.emplace_back(assessment.item_of(timer)).extras = extras_of(timer);
    report.tables["methods"].emplace_back(extras_json(report.items.back()))["measures"] =
        timer.method->measures;
  }
  if (question) {
    report.tables["question"] = {{"duration_ns", question->duration},
                                 {"within_percent", 100 * question->share},
                                 {"good_enough", assessment.good_enough(*question)}};
  }
  report.document = {
      .title = title_of(set_up),
      .banner = worst_status(report.items) == ExitCode::pass ? "TIMERS" : "",
      .summary = caveats(assessment) + recommendation(assessment, question),
      .context = circumstances(set_up, judgement.disturbances),
      .sections = {
          meanings(), errors_section(assessment.timers, question),
          section::accuracy(Evidence{judgement.record}),
          judgement.exit_code() == ExitCode::pass ? Section{} : section::causes(assessment.fleet)}};
  return report;
}

}  // namespace gputime
