#include "reports/timers/timers_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "judge/items.hpp"
#include "reports/common/json_parts.hpp"
#include "reports/common/measurement_sections.hpp"
#include "reports/common/phrases.hpp"
#include "reports/common/problem_sections.hpp"
#include "reports/common/rating_section.hpp"

namespace gputime {
namespace {

std::string percent(double share) { return fmt::format("{:.3g}%", 100 * share); }

std::string shortest(const TimerError& error, double share) {
  const double duration = error.shortest_within(share);
  return std::isfinite(duration) ? format_duration(duration) : "none";
}

std::string error_at(const TimerError& error, const TimerQuestion& question) {
  return format_quantity(100 * error.bound_at(question.duration) / question.duration,
                         Unit::percent);
}

Section errors_section(const std::vector<AssessedTimer>& assessments,
                       const std::optional<TimerQuestion>& question) {
  Table table{"lrrrrrrl",
              {"method", "offset", "spread", "rate error", "resolution",
               "shortest kernel within 1%", "within 5%", "checks"}};
  if (question) {
    table.alignment += 'r';
    table.header.push_back("at " + format_duration(question->duration));
  }
  for (const auto& [rating, error] : assessments) {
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

std::vector<std::string> names_of(const std::vector<Method>& chosen) {
  std::vector<std::string> names;
  names.reserve(chosen.size());
  for (const Method method : chosen) {
    names.emplace_back(name(method));
  }
  return names;
}

/// The values of JSON and CSV. A figure that is not known is left empty.
std::vector<Extra> extras_of(const AssessedTimer& timer) {
  const TimerError error = timer.error.value_or(TimerError{});
  const auto known = [&](double value) { return timer.error ? Field{value} : Field{}; };
  return {{"method", std::string{timer.rating.method->name}},
          {"standing", std::string{name(timer.rating.soundness)}},
          {"offset_ns", known(error.offset.typical)},
          {"worst_offset_ns", known(std::abs(error.offset.worst))},
          {"spread_ns", known(error.offset.spread)},
          {"rate_error_ppm", known(1e6 * error.rate)},
          {"resolution_ns", known(error.resolution)},
          {"shortest_within_1_percent_ns", known(error.shortest_within(0.01))},
          {"shortest_within_5_percent_ns", known(error.shortest_within(0.05))}};
}

}  // namespace

std::string TimersReport::summary() const {
  std::vector<std::string> unsound;
  for (const AssessedTimer& each : assessment_->timers) {
    if (each.rating.soundness == Soundness::unsound) {
      unsound.emplace_back(each.rating.method->name);
    }
  }
  const std::string& fault = assessment_->fleet.records.front().record.fault;
  std::string caveats = fault.empty() ? "" : fault_notice(fault) + "; ";
  for (const HostFinding& shortfall : assessment_->fleet.shortfalls) {
    caveats += shortfall.message + "; ";
  }
  return caveats +
         (unsound.empty() ? "" : fmt::format("do not rely on {}; ", comma_separated(unsound))) +
         recommendation();
}

std::string TimersReport::recommendation() const {
  const auto best = std::ranges::find_if(assessment_->timers, &AssessedTimer::usable);
  const std::optional<TimerError> error =
      best == assessment_->timers.end() ? std::nullopt : best->error;
  if (!error) {
    return "no method can be recommended, as none has passed its checks";
  }
  const std::string_view method = best->rating.method->name;
  if (!question_) {
    return fmt::format("{} is the most accurate, at {}; it is within 1% on kernels of {} or more",
                       method, signed_duration(error->offset.typical), shortest(*error, 0.01));
  }
  const std::string asked = fmt::format(
      "a kernel of {} within {}", format_duration(question_->duration), percent(question_->share));
  std::vector<std::string> good = names_of(assessment_->good_enough(*question_));
  if (good.empty()) {
    return fmt::format(
        "no method is good enough for {}; {} may be {} off. gputime::measure subtracts the offset",
        asked, method, error_at(*error, *question_));
  }
  const std::string first = good.front();
  good.erase(good.begin());
  return fmt::format("for {}, use {}{}", asked, first,
                     good.empty() ? "" : "; also good enough: " + comma_separated(good));
}

Document TimersReport::document() const {
  const Judgement& judgement = *assessment_->fleet.only();
  Record set_up = assessment_->fleet.records.front().record;
  // This command always runs only some checks, and the table says how many.
  set_up.selection.clear();
  const ExitCode code = exit_code();
  Document document{
      .title = title_of(set_up),
      .code = code,
      .banner = code == ExitCode::pass ? Text{"TIMERS"} : Text{},
      .summary = summary(),
      .context = circumstances(set_up),
      .sections = {meanings(), errors_section(assessment_->timers, question_),
                   section::accuracy(Evidence{judgement.record}),
                   judgement.exit_code() == ExitCode::pass ? Section{}
                                                           : section::causes(assessment_->fleet)}};
  for (const Cause& disturbance : judgement.disturbances) {
    document.context.emplace_back(disturbance.text, Tone::doubtful);
  }
  return document;
}

ReportKind TimersReport::kind() const {
  ReportKind kind{"timers"};
  std::ranges::transform(extras_of(assessment_->timers.front()), std::back_inserter(kind.columns),
                         &Extra::name);
  return kind;
}

std::vector<Item> TimersReport::items() const {
  std::vector<Item> items = items_of(assessment_->fleet);
  std::erase_if(items, [](const Item& item) {
    return item.status == ExitCode::pass && item.kind != name(FindingKind::fault);
  });
  for (const AssessedTimer& timer : assessment_->timers) {
    items.emplace_back(assessment_->item_of(timer)).extras = extras_of(timer);
  }
  return items;
}

void TimersReport::tables(JsonLines& json) const {
  const Record& record = assessment_->fleet.records.front().record;
  json.add({{"host", record.host},
            {"gpu", record.gpu},
            {"software", record.software},
            {"fault", record.fault}});
  json.list("methods", assessment_->timers, [](const AssessedTimer& timer) {
    Json each = extras_json({.extras = extras_of(timer)});
    each["measures"] = timer.rating.method->measures;
    return each;
  });
  if (question_) {
    json.add({{"question",
               {{"duration_ns", question_->duration},
                {"within_percent", 100 * question_->share},
                {"good_enough", names_of(assessment_->good_enough(*question_))}}}});
  }
}

}  // namespace gputime
